package nodelifecycle_test

import (
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

const drainAt100 = "at = '100s', do = 'drain', node = 'n-0'"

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
		Name: "and a StatefulSet waits for that", Workload: "kind = 'statefulset'", Events: []string{simtest.FailAt100 + ", for = '900s'"},
		Lives: []string{"w-0 n-0 0 10 1000 Evicted", "w-0 n-0 1000 1010 -"},
	}, {
		Name: "overlapping failures are one", Workload: simtest.OneReplica,
		Events: []string{simtest.FailAt100 + ", for = '200s'", "at = '200s', do = 'fail_node', pool = 'n', for = '400s'"},
		Lives:  []string{"w-0 n-0 0 10 600 Evicted", "w-0-r1 n-0 450 610 -"},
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

func TestCordonsAndDrains(t *testing.T) {
	const addAt50, pair = "at = '50s', do = 'add_nodes', pool = 'n', count = 1", simtest.OneReplica + ", count = 2"
	simtest.CheckStories(t, []simtest.Story{{
		Name: "a cordon keeps new pods off, and leaves the old", Workload: simtest.OneReplica,
		Events: []string{"at = '100s', do = 'cordon', node = 'n-0', for = '100s'", simtest.ScaleTo(2, "110s")},
		Lives:  []string{"w-0 n-0 0 10 -", "w-1 n-0 110 210 -"},
	}, {
		Name: "overlapping ones end with the last", Workload: "start = '110s'",
		Events: []string{"at = '100s', do = 'cordon', node = 'n-0', for = '200s'", drainAt100 + ", for = '50s'"},
		Lives:  []string{"w-0 n-0 110 310 -"},
	}, {
		Name: "a drain with no budget takes all at once", Workload: pair, Events: []string{addAt50, drainAt100},
		Lives: []string{"w-0 n-0 0 10 100 Evicted", "w-1 n-0 0 10 100 Evicted", "w-0-r1 n-1 100 110 -", "w-1-r1 n-1 100 110 -"},
	}, {
		// The first replacement runs at 112, and kubectl asks every 5 s.
		Name: "a budget makes it wait for each replacement", Workload: pair + ", disruption_budget.max_unavailable = 1",
		Events: []string{addAt50, drainAt100}, Sets: []string{"kubelet.container_time=12s"},
		Lives: []string{"w-0 n-0 0 12 100 Evicted", "w-1 n-0 0 12 115 Evicted", "w-0-r1 n-1 100 112 -", "w-1-r1 n-1 115 127 -"},
	}, {
		Name: "for ever, if that has nowhere to go", Workload: pair + ", disruption_budget.min_available = '50%'", Events: []string{drainAt100},
		Lives: []string{"w-0 n-0 0 10 100 Evicted", "w-1 n-0 0 10 -", "w-0-r1 - 100 - - 0/1 nodes"}, Warning: "budgets held 1 pods",
	}, {
		Name: "a replacement that tolerates the cordon is left alone", Workload: simtest.OneReplica + ", spec.tolerations = [{ operator = 'Exists' }]",
		Events: []string{drainAt100},
		Lives:  []string{"w-0 n-0 0 10 100 Evicted", "w-0-r1 n-0 100 110 -"},
	}, {
		Name: "a node that has not joined is no target", Workload: simtest.OneReplica, Events: []string{"at = '20s', do = 'drain', node = 'n-1'", addAt50},
		Lives: []string{"w-0 n-0 0 10 -"}, Warning: "drain n-1 at 20s found nothing",
	}})
}
