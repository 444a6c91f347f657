package drain_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

const drainAt100 = "at = '100s', do = 'drain', node = 'n-0'"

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
		Lives: []string{"w-0 n-0 0 10 100 Evicted", "w-1 n-0 0 10 -", "w-0-r1 - 100 - - 0/1 nodes"}, Warning: "could not evict 1 of the pods of w",
	}, {
		Name: "a replacement that tolerates the cordon is left alone", Workload: simtest.OneReplica + ", spec.tolerations = [{ operator = 'Exists' }]",
		Events: []string{drainAt100},
		Lives:  []string{"w-0 n-0 0 10 100 Evicted", "w-0-r1 n-0 100 110 -"},
	}, {
		Name: "a node that has not joined is no target", Workload: simtest.OneReplica, Events: []string{"at = '20s', do = 'drain', node = 'n-1'", addAt50},
		Lives: []string{"w-0 n-0 0 10 -"}, Warning: "drain n-1 at 20s found nothing",
	}, {
		Name: "a blocked drain warns even if it ends", Workload: simtest.OneReplica + ", disruption_budget.min_available = 1",
		Events: []string{drainAt100 + ", for = '1m'"}, Sets: []string{simtest.Expecting("drains_blocked == 1")},
		Lives: []string{"w-0 n-0 0 10 -"}, Warning: "a disruption budget cannot spare them",
	}, {
		// The first replacement runs at 110, and is Ready at 132.
		Name: "a budget counts only Ready pods", Workload: pair + ", disruption_budget.max_unavailable = 1, ready_time = '22s'",
		Events: []string{addAt50, drainAt100},
		Lives:  []string{"w-0 n-0 0 10 100 Evicted", "w-1 n-0 0 10 135 Evicted", "w-0-r1 n-1 100 110 -", "w-1-r1 n-1 135 145 -"},
	}, {
		// The second pod is not Ready until 150, and the first is just what the budget needs.
		Name:     "a pod that is not Ready may go while the budget holds",
		Workload: simtest.OneReplica + ", disruption_budget.min_available = 1, ready_time = '60s'",
		Events:   []string{simtest.ScaleTo(2, "80s"), drainAt100},
		Lives:    []string{"w-0 n-0 0 10 -", "w-1 n-0 80 90 100 Evicted", "w-1-r1 - 100 - - 0/1 nodes"},
	}, {
		Name: "but not while it is broken", Workload: simtest.OneReplica + ", disruption_budget.min_available = 1, ready_time = '1h'",
		Events: []string{drainAt100},
		Lives:  []string{"w-0 n-0 0 10 -"},
	}, {
		Name: "a Job has no scale to count from", Workload: "kind = 'job', disruption_budget.max_unavailable = 1", Events: []string{drainAt100},
		Lives: []string{"w-0-0 n-0 0 10 -"}, Warning: "give it a whole number as its minimum",
	}, {
		Name: "nor have bare pods", Workload: "disruption_budget.max_unavailable = 1", Events: []string{drainAt100},
		Lives: []string{"w-0 n-0 0 10 -"}, Warning: "give it a whole number as its minimum",
	}, {
		Name: "but a whole number works for them", Workload: "count = 2, disruption_budget.min_available = 1", Events: []string{drainAt100},
		Lives: []string{"w-0 n-0 0 10 100 Evicted", "w-1 n-0 0 10 -"},
	}})
}

func TestUpgrades(t *testing.T) {
	const upgrade, guarded = "at = '100s', do = 'upgrade', pool = 'n'", simtest.OneReplica + ", disruption_budget.min_available = 1"
	simtest.CheckStories(t, []simtest.Story{{
		Name: "each node is drained, and then down for 2 minutes", Nodes: "count = 2",
		Workload: simtest.OneReplica + ", stop_time = '30s'", Events: []string{upgrade},
		Sets:  []string{simtest.Expecting("upgrade_s >= 300", "upgrade_s < 300.1")},
		Lives: []string{"w-0 n-0 0 10 130 Evicted", "w-0-r1 n-1 100 110 280 Evicted", "w-0-r2 n-0 250 260 -"},
	}, {
		Name: "several at once leave a pod nowhere to go", Nodes: "count = 2", Workload: simtest.OneReplica,
		Events: []string{upgrade + ", max_unavailable = '100%', reboot_time = '40s'"},
		Lives:  []string{"w-0 n-0 0 10 100 Evicted", "w-0-r1 n-0 100 150 -"},
	}, {
		Name: "a surge adds a node first, and removes it last", Workload: simtest.OneReplica,
		Events: []string{upgrade + ", max_unavailable = 0, max_surge = 1"},
		Lives:  []string{"w-0 n-0 0 10 220 Evicted", "w-0-r1 n-0-surge-0 220 230 340 Evicted", "w-0-r2 n-0 340 350 -"},
	}, {
		Name: "a budget can hold it for ever", Nodes: "count = 2", Workload: guarded, Events: []string{upgrade},
		Lives: []string{"w-0 n-0 0 10 -"}, Warning: "it had done 0 of 2 nodes",
	}, {
		// The node goes down as the pod is deleted, so that is terminating until its kubelet is back.
		Name: "but not past drain_timeout", Nodes: "count = 2", Workload: guarded, Events: []string{upgrade + ", drain_timeout = '1m'"},
		Sets:  []string{simtest.Expecting("drains_blocked == 2")},
		Lives: []string{"w-0 n-0 0 10 280 Evicted", "w-0-r1 n-1 160 170 460 Evicted", "w-0-r2 n-0 340 350 -"},
	}})
}
