package nodelifecycle_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func TestNodeFailures(t *testing.T) {
	simtest.CheckStories(t, []simtest.Story{{
		Name: "noticed after 50 s, evicted 300 s later", Nodes: "count = 2", Workload: simtest.OneReplica, Events: []string{simtest.FailAt100},
		Sets:  []string{simtest.Expecting("pods_evicted == 1")},
		Lives: []string{"w-0 n-0 0 10 450 Evicted", "w-0-r1 n-1 450 460 -"},
	}, {
		Name: "or after the pod's own toleration", Nodes: "count = 2", Events: []string{simtest.FailAt100},
		Workload: simtest.OneReplica + ", spec.tolerations = [{ key = 'node.kubernetes.io/unreachable', operator = 'Exists', effect = 'NoExecute', tolerationSeconds = 20 }]",
		Lives:    []string{"w-0 n-0 0 10 170 Evicted", "w-0-r1 n-1 170 180 -"},
	}, {
		Name: "which may have no end", Nodes: "count = 2", Workload: simtest.OneReplica + ", spec.tolerations = [{ operator = 'Exists' }]", Events: []string{simtest.FailAt100},
		Lives: []string{"w-0 n-0 0 10 -"},
	}, {
		Name: "a pod that is sent to the dead node again is the last", Nodes: "count = 2", Events: []string{simtest.FailAt100},
		Workload: simtest.OneReplica + ", spec.tolerations = [{ operator = 'Exists', effect = 'NoSchedule' }]", Sets: []string{"api.latency=1ms"},
		Lives: []string{"w-0 n-0 0 10 450 Evicted", "w-0-r1 n-0 450 - 750 Evicted", "w-0-r2 n-1 750 760 -"},
	}, {
		Name: "until it is noticed, pods are still sent there", Nodes: "count = 2", Workload: "start = '149s'", Events: []string{simtest.FailAt100},
		Lives: []string{"w-0 n-0 149 - 450 Evicted"},
	}, {
		Name: "and after that, not", Nodes: "count = 2", Workload: "start = '151s'", Events: []string{simtest.FailAt100},
		Lives: []string{"w-0 n-1 151 161 -"},
	}, {
		Name: "a node that is back in time keeps its pods", Nodes: "count = 2", Workload: simtest.OneReplica, Events: []string{simtest.FailAt100 + ", for = '349s'"},
		Lives: []string{"w-0 n-0 0 10 -"},
	}, {
		Name: "but work that was under way has failed", Workload: "duration = '2m'", Events: []string{simtest.FailAt100 + ", for = '1m'"},
		Lives: []string{"w-0 n-0 0 10 160 NodeFailed"},
	}, {
		Name: "an evicted pod terminates until its node is back", Nodes: "count = 2", Workload: simtest.OneReplica, Events: []string{simtest.FailAt100 + ", for = '900s'"},
		Lives: []string{"w-0 n-0 0 10 1000 Evicted", "w-0-r1 n-1 450 460 -"},
	}, {
		Name: "and a StatefulSet waits for that", Nodes: "count = 2", Workload: "kind = 'statefulset'", Events: []string{simtest.FailAt100 + ", for = '900s'"},
		Lives: []string{"w-0 n-0 0 10 1000 Evicted", "w-0 n-0 1000 1010 -"},
	}, {
		Name: "overlapping failures are one", Nodes: "count = 2", Workload: simtest.OneReplica,
		Events: []string{simtest.FailAt100 + ", for = '200s'", "at = '200s', do = 'fail_node', node = 'n-0', for = '400s'"},
		Lives:  []string{"w-0 n-0 0 10 600 Evicted", "w-0-r1 n-1 450 460 -"},
	}, {
		Name: "a second failure starts the clock again", Nodes: "count = 2", Workload: simtest.OneReplica,
		Events: []string{simtest.FailAt100 + ", for = '200s'", "at = '400s', do = 'fail_node', node = 'n-0'"},
		Lives:  []string{"w-0 n-0 0 10 750 Evicted", "w-0-r1 n-1 750 760 -"},
	}})
}

func TestAPodOnAFailedNodeDoesNotCountAsRunning(t *testing.T) {
	o := simtest.Story{Workload: simtest.OneReplica, Events: []string{simtest.FailAt100 + ", for = '100s'"}, Sets: []string{"until=300s", "timeline_step=100s"}}.Run(t)
	if got, want := o.Timeline.Values(record.PodsRunning), []float64{0.9, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("the mean of running pods in each 100 s is %v, want %v", got, want)
	}
}

// Each node of the pool n has a pod, and fails at 100 s. It is noticed at 150 s, and its pod goes 300 s after its taint.
func TestEvictionKeepsToThePaceOfItsZone(t *testing.T) {
	for _, c := range []struct {
		name     string
		down, up int
		upZone   string
		want     []string
	}{
		{"a node every 10 s", 3, 3, "a", []string{"450", "460", "470"}},
		{"two nodes are never most of a zone", 2, 1, "a", []string{"450", "460"}},
		{"none if most of a small zone is down", 3, 2, "a", nil},
		{"a node every 100 s if it has over 50", 30, 21, "a", []string{"450", "550", "650"}},
		{"every 10 s if all of it is down", 3, 1, "b", []string{"450", "460", "470"}},
		{"none if there is no other", 2, 0, "b", nil},
	} {
		o := simtest.Story{
			Nodes: fmt.Sprintf("count = %d, zones = ['a']", c.down), Workload: fmt.Sprintf("count = %d, cpu = 8", c.down),
			Events: []string{"at = '100s', do = 'fail_node', pool = 'n'"},
			Sets:   []string{"until=700s", fmt.Sprintf("nodes.up={ count = %d, zones = [%q], cpu = 1, memory = '1Gi' }", c.up, c.upZone)},
		}.Run(t)
		var got []string
		for _, pod := range simtest.Where(o.Pods, func(p record.Pod) bool { return p.Reason == record.ReasonEvicted }) {
			got = append(got, simtest.WholeSeconds(pod.Deleted))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: pods were evicted at %v, want %v", c.name, got, c.want)
		}
	}
}
