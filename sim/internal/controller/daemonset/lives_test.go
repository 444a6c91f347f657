package daemonset_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestDaemonSets(t *testing.T) {
	const tainted = "nodes.t={ cpu = 1, memory = '1Gi', taints = ['old:NoSchedule'] }"
	simtest.CheckStories(t, []simtest.Story{{
		Name: "one a node, new nodes too, and none of them is in use", Nodes: "count = 2", Workload: "kind = 'daemonset'",
		Events: []string{"at = '100s', do = 'add_nodes', pool = 'n', count = 1"}, Sets: []string{simtest.Expecting("nodes_used_peak == 0", "node_hours == 0")},
		Lives: []string{"w-0 n-0 0 10 -", "w-1 n-1 0 10 -", "w-2 n-2 100 110 -"},
	}, {
		Name: "only the nodes that it selects", Nodes: "count = 2, zones = ['a', 'b']",
		Workload: "kind = 'daemonset', spec.nodeSelector = { 'topology.kubernetes.io/zone' = 'b' }",
		Lives:    []string{"w-1 n-1 0 10 -"},
	}, {
		Name: "not past a taint", Workload: "kind = 'daemonset'", Sets: []string{tainted},
		Lives: []string{"w-0 n-0 0 10 -"},
	}, {
		Name: "unless it tolerates that", Workload: "kind = 'daemonset', spec.tolerations = [{ key = 'old', operator = 'Exists' }]", Sets: []string{tainted},
		Lives: []string{"w-0 n-0 0 10 -", "w-1 t-0 0 10 -"},
	}, {
		Name: "neither a drain nor a failure evicts it", Nodes: "count = 2", Workload: "kind = 'daemonset'",
		Events: []string{"at = '100s', do = 'drain', node = 'n-0'", "at = '100s', do = 'fail_node', node = 'n-1', for = '1h'"},
		Lives:  []string{"w-0 n-0 0 10 -", "w-1 n-1 0 10 -"},
	}, {
		Name: "it rolls a node at a time", Nodes: "count = 2", Workload: "kind = 'daemonset'", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 110 RolledOut", "w-1 n-1 0 10 100 RolledOut", "w-1-r1 n-1 100 110 -", "w-0-r1 n-0 110 120 -"},
	}, {
		Name: "but replaces at once the pods that are not up", Nodes: "count = 2", Workload: "kind = 'daemonset'",
		Events: []string{"at = '5s', do = 'rollout', workload = 'w'"},
		Lives:  []string{"w-0 n-0 0 - 5 RolledOut", "w-1 n-1 0 - 5 RolledOut", "w-0-r1 n-0 5 15 -", "w-1-r1 n-1 5 15 -"},
	}, {
		Name: "with a surge, the old pod goes once the new one is up", Nodes: "count = 2",
		Workload: "kind = 'daemonset', max_surge = 1, max_unavailable = 0", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 120 RolledOut", "w-1 n-1 0 10 110 RolledOut", "w-1-r1 n-1 100 110 -", "w-0-r1 n-0 110 120 -"},
	}, {
		// The first new pod waits 3 s for the old one, runs at 113, is Ready at 133 and available at 138.
		Name: "a rollout waits for stop, readiness and min_ready", Nodes: "count = 2",
		Workload: "kind = 'daemonset', stop_time = '3s', ready_time = '20s', min_ready = '5s'", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 141 RolledOut", "w-1 n-1 0 10 103 RolledOut", "w-1-r1 n-1 103 113 -", "w-0-r1 n-0 141 151 -"},
	}, {
		Name: "on-delete does not roll", Workload: "kind = 'daemonset', strategy = 'on-delete'", Events: []string{simtest.RolloutAt100},
		Lives: []string{"w-0 n-0 0 10 -"},
	}, {
		Name: "on the host's network, it needs no other", Nodes: "taints = ['node.kubernetes.io/network-unavailable:NoSchedule']",
		Workload: "kind = 'daemonset', spec.hostNetwork = true",
		Lives:    []string{"w-0 n-0 0 10 -"},
	}, {
		Name: "and otherwise it does", Nodes: "taints = ['node.kubernetes.io/network-unavailable:NoSchedule']", Workload: "kind = 'daemonset'",
	}})
}
