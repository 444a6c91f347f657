package attachdetach_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
)

// replica is one pod with a zonal disk, on a-0. a-1 is in the other zone, and a-2 in the same.
const replica = simtest.Instant + `
[nodes.a]
count = 3
cpu = 4
memory = "8Gi"
zones = ["x", "y"]
[storage]
provision_time = "500ms"
[storage_classes.disk]
scope = "zone"
[workloads.db]
kind = "statefulset"
count = 1
volumes = [{ class = "disk", size = "1Gi" }]
spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution = [
  { weight = 100, preference.matchExpressions = [{ key = "kubernetes.io/hostname", operator = "In", values = ["a-0"] }] },
  { weight = 50, preference.matchExpressions = [{ key = "kubernetes.io/hostname", operator = "In", values = ["a-1"] }] },
]
`

func TestHowLongAReplacementWaitsForItsVolume(t *testing.T) {
	const held = 6 * time.Minute
	for name, c := range map[string]struct {
		event, class, node string
		// wait is from the binding until the pod runs.
		wait time.Duration
	}{
		"a drained node lets go at once": {"do = 'drain'", "scope = 'zone', attach_time = '7s'", "a-2", 7 * time.Second},
		"a dead node keeps it":           {"do = 'fail_node'", "scope = 'zone', attach_time = '7s'", "a-2", held + 7*time.Second},
		"so does one that is removed":    {"do = 'remove_nodes'", "scope = 'zone'", "a-2", held},
		"a network disk too":             {"do = 'fail_node'", "scope = 'any', attach_time = '0s'", "a-1", held},
		"a file share is not attached":   {"do = 'fail_node'", "scope = 'any'", "a-1", 0},
	} {
		o := simtest.Run(t, replica, "events=[{ at = '1m', node = 'a-0', "+c.event+" }]", "storage_classes.disk={ "+c.class+" }")
		second := o.Pods[1]
		if wait := time.Duration(second.Running - second.Bound).Round(time.Second); second.Node != c.node || wait != c.wait {
			t.Errorf("%s: it ran on %s after %v, want %s and %v", name, second.Node, wait, c.node, c.wait)
		}
	}
}

func TestAPodIsToldWhichNodeHasItsVolume(t *testing.T) {
	o := simtest.Run(t, replica, "events=[{ at = '1m', node = 'a-0', do = 'fail_node' }]", "until=10m",
		simtest.Expecting(`startup_bottleneck == "volume"`))
	if got, want := o.Pods[1].Reason, "Multi-Attach error. Its claim default/db-0-vol0 is still attached to node a-0"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAZoneThatIsLostStrandsItsPod(t *testing.T) {
	o := simtest.Run(t, replica, "events=[{ at = '1m', zone = 'x', do = 'drain' }]", "until=10m",
		simtest.Expecting(`startup_bottleneck == "volume"`, "pods_pending == 1"))
	const want = ". Its claim default/db-0-vol0 lies in zone x. Where that allows, 2 node(s) were unschedulable"
	if got := o.Pods[1].Reason; !strings.HasSuffix(got, want) || o.Volumes[0].Zone != "x" {
		t.Errorf("got %q, and the volume %+v", got, o.Volumes[0])
	}
}

func TestAttachLimitsCountTheVolumesThatARunMakes(t *testing.T) {
	o := simtest.Run(t, replica, "nodes.a.attach_limit=2", "workloads.db.count=8", "workloads.db.pod_management=parallel",
		simtest.Expecting("pods_started == 6"))
	if reason := o.Unstarted[0].Reason; !strings.Contains(reason, "3 node(s) exceed max volume count") {
		t.Errorf("got %q", reason)
	}
}

func TestAStatefulSetsClaimsGoAsItsPolicySays(t *testing.T) {
	const events = "events=[{ at = '1m', do = 'scale', workload = 'db', count = 1 }, " +
		"{ at = '2m', do = 'scale', workload = 'db', count = 2 }, { at = '3m', do = 'delete', workload = 'db' }]"
	// Each has the minute in which each claim was deleted, or -1.
	for policy, want := range map[string][]int{
		"claims_when_scaled=Retain":  {-1, -1, -1},
		"claims_when_scaled=Delete":  {-1, -1, 1, 1},
		"claims_when_deleted=Delete": {3, 3, 3},
	} {
		var got []int
		for _, v := range simtest.Run(t, replica, "workloads.db.count=3", events, "workloads.db."+policy).Volumes {
			minute := -1
			if v.Deleted.Happened() {
				minute = int(time.Duration(v.Deleted) / time.Minute)
			}
			got = append(got, minute)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", policy, got, want)
		}
	}
}

func TestATerminatingPodTakesItsClaimAlongThoughItsSetHasGrownAgain(t *testing.T) {
	const events = "events=[{ at = '1m', do = 'scale', workload = 'db', count = 0 }, { at = '65s', do = 'scale', workload = 'db', count = 1 }]"
	o := simtest.Run(t, replica, events, "workloads.db.stop_time=20s", "workloads.db.claims_when_scaled=Delete")
	if len(o.Volumes) != 2 || simtest.ToMillisecond(o.Volumes[0].Deleted) != 80*time.Second || o.Volumes[1].Deleted.Happened() {
		t.Errorf("got %+v", o.Volumes)
	}
}
