package provisioner_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// oneDisk is a node with 10 GiB, and a pod that claims 3. Only the provisioner and the reports take time.
const oneDisk = simtest.Instant + `
[nodes.a]
cpu = 8
memory = "32Gi"
disks = { ssd = "10Gi" }
[storage]
report_delay = "5s"
provision_time = "900ms"
[storage_classes.c]
disk_group = "ssd"
[workloads.db]
count = 1
cpu = 1
volumes = [{ class = "c", size = "3Gi" }]
`

// twoDisks adds a node with 100 GiB, which is otherwise the same.
const twoDisks = oneDisk + "[nodes.b]\ncpu = 8\nmemory = '32Gi'\ndisks = { ssd = '100Gi' }\n"

// claiming is the setting that gives db's pods claims of these sizes.
func claiming(sizes ...string) string {
	var volumes []string
	for _, size := range sizes {
		volumes = append(volumes, fmt.Sprintf("{ class = 'c', size = '%s' }", size))
	}
	return "workloads.db.volumes=[" + strings.Join(volumes, ", ") + "]"
}

func TestWhereVolumesAreMade(t *testing.T) {
	const (
		two, three = "workloads.db.count=2", "workloads.db.count=3"
		slowly     = "workloads.db.arrival={ process = 'constant', rate = 0.01 }"
		rawDisks   = "nodes.a.disks={ ssd = ['20Gi', '10Gi'] }"
		immediate  = "storage_classes.c.binding=Immediate"
		pack       = "scheduler.strategy=binpack"
		made, none = "a-0 ssd 3 Bound", " ssd 0 Pending"
		onB, stuck = "b-0 ssd 3 Bound", "a-0 ssd 0 Pending"
	)
	for name, c := range map[string]struct {
		toml       string
		sets, want []string
	}{
		"each is rounded up by itself": {oneDisk, []string{"nodes.a.disks.ssd=3Gi", claiming("1.5Gi", "1.5Gi")}, []string{stuck, "a-0 ssd 2 Bound"}},
		"no group takes the largest": {strings.Replace(oneDisk, `disk_group = "ssd"`, "", 1),
			[]string{"nodes.a.disks={ hdd = '3Gi', nvme = '50Gi', ssd = '10Gi' }"}, []string{"a-0 nvme 3 Bound"}},
		"a cache of 25% of 10 takes 3": {oneDisk, []string{"nodes.a.disks.nvme=3Gi", "storage_classes.c.cache_group=nvme", "storage_classes.c.cache_ratio=25",
			claiming("10Gi"), simtest.Expecting("largest_volume_bytes == 0")}, []string{"a-0 ssd 13 Bound"}},
		"raw takes the smallest disk": {oneDisk, []string{rawDisks, simtest.Expecting("largest_volume_bytes == 21474836480")}, []string{made}},
		"raw does not span":           {oneDisk, []string{rawDisks, claiming("21Gi")}, []string{none}},
		"exclusive takes whole disks": {oneDisk, []string{rawDisks, "storage_classes.c.exclusive=true", three, slowly},
			[]string{none, "a-0 ssd 10 Bound", "a-0 ssd 20 Bound"}},
		"spare leaves 6": {oneDisk, []string{"storage.spare=4Gi", three, slowly}, []string{none, made, made}},
		"Delete frees the space": {oneDisk, []string{claiming("6Gi"), two, slowly, "workloads.db.duration=10s"},
			[]string{"a-0 ssd 6 Bound", "a-0 ssd 6 Bound"}},
		"Retain keeps it": {oneDisk, []string{claiming("6Gi"), two, slowly, "workloads.db.duration=10s", "storage_classes.c.reclaim=Retain"},
			[]string{none, "a-0 ssd 6 Released"}},

		"Immediate packs":       {twoDisks, []string{immediate, pack, "workloads.db.count=4", simtest.Expecting("pods_started == 4")}, []string{made, made, made, onB}},
		"Immediate spreads":     {twoDisks, []string{immediate, two, simtest.Expecting("pods_started == 2")}, []string{onB, onB}},
		"Immediate ignores CPU": {twoDisks, []string{immediate, "nodes.b.cpu=500m", simtest.Expecting("pods_started == 0")}, []string{onB}},
		"Immediate claims can clash": {twoDisks, []string{immediate, pack, claiming("6Gi", "6Gi"), simtest.Expecting("pods_started == 0")},
			[]string{"a-0 ssd 6 Bound", "b-0 ssd 6 Bound"}},
		"Immediate with no room":            {oneDisk, []string{immediate, claiming("11Gi"), simtest.Expecting("provision_failures == 1")}, []string{none}},
		"storage.strategy steers Immediate": {twoDisks, []string{immediate, "storage.strategy=binpack"}, []string{made}},

		// Carina scores a 1 and b 5 to spread, and 5 and 1 to pack. With 2 CPUs, a is far behind in the other scores.
		"the score breaks a tie":      {twoDisks, nil, []string{onB}},
		"it follows the scheduler":    {twoDisks, []string{pack}, []string{made}},
		"storage.strategy overrides":  {twoDisks, []string{pack, "storage.strategy=spreadout"}, []string{onB}},
		"weight 1 is outvoted":        {twoDisks, []string{"storage.strategy=binpack", "nodes.a.cpu=2"}, []string{onB}},
		"weight 100 has its way":      {twoDisks, []string{"storage.strategy=binpack", "nodes.a.cpu=2", "storage.weight=100"}, []string{made}},
		"retry keeps the node":        {twoDisks, []string{pack, "workloads.db.count=4"}, []string{stuck, made, made, made}},
		"reschedule finds another":    {twoDisks, []string{pack, "workloads.db.count=4", "storage.on_failure=reschedule", simtest.Expecting("provision_failures == 1")}, []string{made, made, made, onB}},
		"reserve avoids the mistake":  {twoDisks, []string{pack, "workloads.db.count=4", "storage.reserve=true", simtest.Expecting("provision_failures == 0")}, []string{made, made, made, onB}},
		"a report at 5.9 s is enough": {oneDisk, []string{claiming("6Gi"), two, "workloads.db.arrival={ process = 'batches', size = 1, every = '6s' }"}, []string{none, "a-0 ssd 6 Bound"}},
		"but not for a pod at 5.8 s":  {oneDisk, []string{claiming("6Gi"), two, "workloads.db.arrival={ process = 'batches', size = 1, every = '5800ms' }"}, []string{stuck, "a-0 ssd 6 Bound"}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, simtest.VolumeRows(simtest.Run(t, c.toml, c.sets...))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestWorkersMakeOneVolumeEachAndTheBindingPolls(t *testing.T) {
	const ms = time.Millisecond
	// The volumes' times, and then the pod's, which is the next whole second.
	for workers, want := range map[int][]time.Duration{1: {900 * ms, 1800 * ms, 2700 * ms, 3000 * ms}, 2: {900 * ms, 900 * ms, 1800 * ms, 2000 * ms}} {
		o := simtest.Run(t, oneDisk, claiming("1Gi", "1Gi", "1Gi"), fmt.Sprint("storage.workers=", workers))
		got := []time.Duration{simtest.ToMillisecond(o.Pods[0].Bound)}
		for _, v := range o.Volumes {
			got = append(got, simtest.ToMillisecond(v.Bound))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%d workers: got %v, want %v", workers, got, want)
		}
		if waited := o.Pods[0].Waits[record.StageVolume].Round(ms); waited != want[3] {
			t.Errorf("%d workers: the pod waited %v for volumes, want %v", workers, waited, want[3])
		}
	}
}

func TestClaimsAreMadeInARandomOrder(t *testing.T) {
	last := map[string]bool{}
	for seed := range 20 {
		o := simtest.Run(t, oneDisk, "workloads.db.count=3", fmt.Sprint("seed=", seed))
		last[slices.MaxFunc(o.Volumes, func(a, b record.Volume) int { return int(a.Bound - b.Bound) }).Claim] = true
	}
	if len(last) < 2 {
		t.Errorf("the last to be made is always %v", slices.Collect(maps.Keys(last)))
	}
}

func TestABindingSpendsATokenToNominateAndOneAClaim(t *testing.T) {
	// With a token every 10 s: nominate at 0, the claims at 10 and 20, and bind at 30.
	o := simtest.Run(t, oneDisk, claiming("1Gi", "1Gi"), "scheduler.qps=0.1", "scheduler.burst=1")
	if got := simtest.ToMillisecond(o.Pods[0].Bound); got != 30*time.Second {
		t.Errorf("bound at %v, want 30s", got)
	}
}

func TestHowLongAFailureHoldsTheWorker(t *testing.T) {
	// The second claim is first tried at 0.9 s, and then fails every 60, 2 or 1 s until 130 s.
	for plugin, failures := range map[string]string{"carina-2021": "2", "carina-2025": "64", "topolvm": "129"} {
		simtest.Run(t, oneDisk, claiming("6Gi"), "workloads.db.count=2", "until=130s", "storage.on_failure=retry", "storage.workers=1", "storage.plugin="+plugin,
			simtest.Expecting("provision_failures == "+failures))
	}
}

func TestARetrySucceedsOnceSpaceIsFreed(t *testing.T) {
	// The first pod goes at 101 s, during the second try. The third begins at 120.9 s.
	o := simtest.Run(t, oneDisk, claiming("6Gi"), "workloads.db.count=2", "workloads.db.duration=100s", simtest.Expecting("provision_failures == 2"))
	if got := simtest.ToMillisecond(max(o.Pods[0].Bound, o.Pods[1].Bound)); got != 122*time.Second {
		t.Errorf("the second pod was bound at %v, want 2m2s", got)
	}
}

func TestARetainedVolumeStaysReservedAfterItsPodHasGone(t *testing.T) {
	// The first pod is gone long before the report. Its deletion and its claim's are seen in either order.
	for seed := range 20 {
		simtest.Run(t, oneDisk, claiming("6Gi"), "workloads.db.count=2", "workloads.db.duration=1s", "storage_classes.c.reclaim=Retain",
			"storage.reserve=true", "storage.report_delay=5m", "api.watch_delay={ dist = 'uniform', min = '0s', max = '5s' }",
			fmt.Sprint("seed=", seed), simtest.Expecting("pods_started == 1", "provision_failures == 0"))
	}
}

func TestABindingTimesOutAfterTenMinutes(t *testing.T) {
	for takes, attempts := range map[string]int{"599s": 1, "610s": 2} {
		o := simtest.Run(t, oneDisk, "storage.provision_time="+takes, simtest.Expecting("pods_started == 1", "volumes_provisioned == 1"))
		if got := o.Pods[0].Attempts; got != attempts {
			t.Errorf("a volume that takes %s needed %d attempts, want %d", takes, got, attempts)
		}
	}
}

func TestStrandedDiskAndTheLargestVolume(t *testing.T) {
	const gib = 1 << 30
	// The pod takes 3 of b's 100 GiB. With 5 of 8 CPUs gone, there is no room for another like it.
	for cpu, stranded := range map[string]float64{"4": 0, "5": 97 * gib} {
		o := simtest.Run(t, twoDisks, "workloads.db.cpu="+cpu, "until=100s")
		// The volume counts from 0 s and the pod from 1 s.
		got := []float64{o.Number("disk_stranded_bytes"), o.Number("disk_stranded_mean_bytes"), o.Number("largest_volume_bytes"), o.Number("disk_utilization")}
		want := []float64{stranded, 0.99 * stranded, 97 * gib, 3.0 / 110}
		if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b float64) bool { return max(a-b, b-a) <= 1e-6*max(a, b) })); diff != "" {
			t.Errorf("%s CPUs (-want +got):\n%s", cpu, diff)
		}
	}
}

func TestStorageWarnings(t *testing.T) {
	const overbook = "workloads.db.count=4"
	noClass, _, _ := strings.Cut(oneDisk, "[storage_classes")
	for _, c := range []struct {
		toml string
		sets []string
		want string
	}{
		{oneDisk, []string{overbook}, "plugin carina-2021"},
		{oneDisk, []string{overbook, "storage.plugin=topolvm"}, "storage.reserve=true"},
		{oneDisk, []string{claiming("6Gi", "6Gi"), "storage.plugin=csi-capacity"}, "claims alone"},
		{oneDisk, []string{"storage.plugin=topolvm", "storage.strategy=binpack"}, "always prefers free space"},
		{oneDisk, []string{"storage.spare=10Gi"}, "none will fit"},
		{noClass, []string{"storage.weight=5", "workloads={ web = { count = 1 } }"}, "no effect"},
		{oneDisk, []string{overbook, "storage.reserve=true"}, ""},
	} {
		run := simtest.Run(t, c.toml, c.sets...)
		got := strings.Join(append(run.InputWarnings, run.Warnings...), "\n")
		if !strings.Contains(got, c.want) || c.want == "" && strings.Contains(got, "storage") {
			t.Errorf("%v: got the warnings %q, want %q", c.sets, got, c.want)
		}
	}
}
