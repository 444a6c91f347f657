package provisioner_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// manyClaims is 200 pods that each claim a volume at once, on 20 nodes with room to spare.
const manyClaims = simtest.Instant + `
[nodes.a]
count = 20
cpu = 16
memory = "32Gi"
zones = ["x", "y"]
disks = { ssd = "1Ti" }
[storage]
report_delay = "0s"
[storage_classes.c]
disk_group = "ssd"
[storage_classes.zonal]
scope = "zone"
[workloads.db]
count = 200
cpu = 1
volumes = [{ class = "c", size = "1Gi" }]
`

func lastMade(o *simtest.Outcome) time.Duration {
	return simtest.ToMillisecond(slices.MaxFunc(o.Volumes, func(a, b record.Volume) int { return int(a.Bound - b.Bound) }).Bound)
}

func TestEachDriverHasItsOwnWorkers(t *testing.T) {
	const zonal = "workloads.db.volumes=[{ class = 'zonal', size = '1Gi' }]"
	// A volume takes a second, so 200 take that many seconds over the workers.
	for setting, want := range map[string]time.Duration{
		"storage.plugin=carina-2021": 200 * time.Second,
		"storage.plugin=carina-2025": 5 * time.Second,
		"storage.plugin=topolvm":     2 * time.Second,
		zonal:                        2 * time.Second,
	} {
		if got := lastMade(simtest.Run(t, manyClaims, setting, "storage.qps=1e9")); got != want {
			t.Errorf("%s: the last volume was made at %v, want %v", setting, got, want)
		}
	}
}

func TestAVolumeCostsThreeTokens(t *testing.T) {
	o := simtest.Run(t, manyClaims, "storage.plugin=topolvm", "storage.workers=1", "storage.provision_time=0s")
	calls := 0.0
	for _, rate := range o.Timeline.Values(record.Calls(record.ProvisionerLimit)) {
		calls += rate * o.Timeline.Step.Seconds()
	}
	if math.Abs(calls-600) > 0.01 {
		t.Errorf("200 volumes took %v calls, want 600", calls)
	}
	// With 100 workers the creates go ahead of the Events, which are sent one at a time.
	if got := lastMade(simtest.Run(t, manyClaims, "storage.plugin=topolvm")); got < 38*time.Second || got > 45*time.Second {
		t.Errorf("the last volume was made at %v, want a little over (200 - 10) / 5 s", got)
	}
}

func TestAProvisionersCallsCanFail(t *testing.T) {
	const outage = "events=[{ at = '0s', do = 'api_errors', rate = 1, resource = 'persistentvolumes', for = '29500ms' }]"
	o := simtest.Run(t, manyClaims, "storage.plugin=topolvm", "workloads.db.count=1", outage,
		simtest.Expecting(`startup_bottleneck == "api_latency"`))
	if got := lastMade(o); got != 30*time.Second {
		t.Errorf("the volume was made at %v, want the first whole second after the outage", got)
	}
}

func TestCapacityIsReportedOnceASecond(t *testing.T) {
	// Every node is filled at 1 s, and emptied at 102 s. The reports of that take 15 s beyond the burst of 5.
	const refill = manyClaims + `
[workloads.next]
start = "50s"
count = 20
volumes = [{ class = "c", size = "1Ti" }]
spec.containers = [{ name = "c", ports = [{ containerPort = 1, hostPort = 1 }] }]`
	sets := []string{
		"storage.plugin=csi-capacity", "storage.qps=1e9", "workloads.db.count=20", "workloads.db.cpu=16",
		"workloads.db.duration=100s", claiming("1Ti"), simtest.Expecting("pods_started == 40"),
	}
	slow := lastMade(simtest.Run(t, refill, sets...))
	fast := lastMade(simtest.Run(t, refill, append(sets, "storage.report_qps=1e9")...))
	if delay := slow - fast; delay < 14*time.Second || delay > 15*time.Second {
		t.Errorf("the last volume was made at %v, and at %v with no limit; want 15 s between them", slow, fast)
	}
}

func TestTheSmallestClaimIsHandedOverFirst(t *testing.T) {
	o := simtest.Run(t, oneDisk, claiming("3Gi", "1Gi", "2Gi"), "scheduler.qps=1", "scheduler.burst=1")
	slices.SortFunc(o.Volumes, func(a, b record.Volume) int { return int(a.Bound - b.Bound) })
	for i, v := range o.Volumes {
		if v.SizeBytes != int64(i+1)<<30 {
			t.Errorf("volume %d has %d bytes", i, v.SizeBytes)
		}
	}
}

func TestTopoLVMsImmediateVolumesTakeTheEmptiestNode(t *testing.T) {
	o := simtest.Run(t, twoDisks, "storage.plugin=topolvm", "storage_classes.c.binding=Immediate", "scheduler.strategy=binpack")
	if got := o.Volumes[0].Node; got != "b-0" {
		t.Errorf("the volume is on %s", got)
	}
}

func TestCarinaOf2025RefusesAClassWithNoGroup(t *testing.T) {
	o := simtest.Run(t, strings.Replace(oneDisk, `disk_group = "ssd"`, "", 1), "storage.plugin=carina-2025")
	if reason := o.Pods[0].Reason; !strings.Contains(reason, "names no disk group") || len(o.InputWarnings) != 1 {
		t.Errorf("got the reason %q, and the warnings %q", reason, o.InputWarnings)
	}
}

func TestImmediateVolumesTakeTheZonesInTurn(t *testing.T) {
	o := simtest.Run(t, manyClaims, "storage_classes.zonal.binding=Immediate", "workloads.db.count=6",
		"workloads.db.volumes=[{ class = 'zonal', size = '1Gi' }, { class = 'zonal', size = '2Gi' }]", simtest.Expecting("pods_started == 6"))
	zones := map[string]int{}
	for _, v := range o.Volumes {
		zones[v.Zone]++
	}
	if zones["x"] != 6 || zones["y"] != 6 {
		t.Errorf("the volumes lie in %v", zones)
	}
}
