package karpenter_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
)

// inTestdata gives a path that a scenario in memory can name.
func inTestdata(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", name)) // If this fails, so does the scenario.
	return path
}

// emptyCluster has one NodePool, k, whose nodes boot in a minute, and no other delay. A small node costs 1 a second.
var emptyCluster = simtest.Instant + fmt.Sprintf(`
[autoscaler]
kind = "karpenter"
catalogue = %q
max_nodes_total = 20
[autoscaler.node_pools.k]
zones = ["a"]
boot_time = "60s"
[workloads.w]
cpu = 1
`, inTestdata("types.csv"))

// lives spells each node as "NAME TYPE ORDERED READY REMOVED KEPT_BY", in seconds. Only one that stays has the last.
func lives(o *simtest.Outcome) (rows []string) {
	for _, n := range o.Nodes {
		row := fmt.Sprint(n.Name, " ", n.InstanceType, " ", simtest.WholeSeconds(n.Ordered), " ",
			simtest.WholeSeconds(n.Ready), " ", simtest.WholeSeconds(n.Removed))
		if !n.Removed.Happened() {
			row += " " + string(n.KeptBy)
		}
		rows = append(rows, row)
	}
	return rows
}

type lifeCase struct {
	rule        string
	sets, nodes []string
	// warning is part of the warnings, and is empty if there must be none.
	warning string
}

func checkLives(t *testing.T, cases []lifeCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.rule, func(t *testing.T) {
			o := simtest.Run(t, emptyCluster, c.sets...)
			if diff := cmp.Diff(c.nodes, lives(o)); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
			if got := strings.Join(slices.Concat(o.InputWarnings, o.Warnings), "\n"); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("the warnings are %q, want %q", got, c.warning)
			}
		})
	}
}

const (
	pool    = "autoscaler.node_pools.k."
	replica = "workloads.w.kind=deployment"
)

func TestLaunching(t *testing.T) {
	checkLives(t, []lifeCase{
		{
			// The pod ends at 161 s. The loop of 170 s finds the node empty, checks again at 185 s, and drains it for 5 s.
			rule:  "a node is billed from the end of the batch until it has been drained",
			sets:  []string{"workloads.w.duration=100s", simtest.Expecting("billed_cost == 189", "startup_mean_s == 61")},
			nodes: []string{"k-0 small 1 61 190"},
		},
		{
			rule:  "pods that keep coming hold the batch open for 10 s",
			sets:  []string{"workloads.w={ cpu = '100m', count = 19, arrival = { process = 'batches', size = 1, every = '600ms' } }"},
			nodes: []string{"k-0 small 10 70 - no_cheaper_type"},
		},
		{
			rule:  "a claim is filled before it is priced, though a medium and a small would cost less",
			sets:  []string{"workloads.w.count=5"},
			nodes: []string{"k-0 large 1 61 - no_cheaper_type"},
		},
		{
			rule:  "DaemonSets count, and get their pods",
			sets:  []string{"workloads.d={ kind = 'daemonset', cpu = '1500m' }", simtest.Expecting("pods_started == 2")},
			nodes: []string{"k-0 medium 1 61 - no_cheaper_type"},
		},
		{
			rule:  "a slot takes the GPUs of its type",
			sets:  []string{"workloads.w={ gpu = 1, count = 2 }", simtest.Expecting("pods_started == 2")},
			nodes: []string{"k-0 gpu 1 61 - no_cheaper_type"},
		},
		{
			rule: "and its disks",
			sets: []string{
				pool + "types=['disk']", "storage_classes={ c = {} }", "workloads.w.volumes=[{ class = 'c', size = '90G' }]",
				simtest.Expecting("pods_started == 1"),
			},
			nodes: []string{"k-0 disk 1 61 - local_volume"},
		},
		{
			rule:    "but Karpenter does not choose a type for them",
			sets:    []string{"storage_classes={ c = {} }", "workloads.w.volumes=[{ class = 'c', size = '90G' }]", "until=200s"},
			nodes:   []string{"k-0 small 1 61 - nominated"},
			warning: "the scheduler did not put pods of w",
		},
		{
			rule:  "a limit leaves pods waiting",
			sets:  []string{"workloads.w.count=5", pool + "limits.cpu=4", simtest.Expecting("pods_started == 4")},
			nodes: []string{"k-0 medium 1 61 - no_room_elsewhere"},
		},
		{rule: "a pod that fits no type is named", sets: []string{"workloads.w.cpu=9"}, warning: "the pod w-0 of w: none that it may use has room"},
		{rule: "so is one that suits none", sets: []string{"workloads.w.spec.nodeSelector.x=y"}, warning: "the pod w-0 of w: no node pool offers"},
		{
			rule:    "an upgrade has no surge for a node that was launched",
			sets:    []string{replica, "events=[{ at = '100s', do = 'upgrade', pool = 'k', max_surge = 1 }]", "until=101s"},
			nodes:   []string{"k-0 small 1 61 - no_cheaper_type"},
			warning: "max_surge: adds no node",
		},
		{
			rule:  "an event finds a node that was launched",
			sets:  []string{replica, "events=[{ at = '100s', do = 'remove_nodes', node = 'k-0' }]", "until=110s"},
			nodes: []string{"k-0 small 1 61 100"},
		},
	})
}

func TestDisrupting(t *testing.T) {
	// Five replicas get a large node, and one of them is left at 100 s.
	shrunk := func(more ...string) []string {
		return append([]string{replica, "workloads.w.count=5", "events=[{ " + simtest.ScaleTo(1, "95s") + " }]"}, more...)
	}
	stays := func(keptBy string) []string { return []string{"k-0 large 1 61 - " + keptBy} }
	checkLives(t, []lifeCase{
		{
			// The command of 100 s stands at 115 s. Its node is ready at 175 s, which the queue sees a second later.
			rule:  "a node is drained once its cheaper replacement is ready",
			sets:  shrunk(simtest.Expecting("pods_evicted == 1")),
			nodes: []string{"k-0 large 1 61 181", "k-1 small 115 175 - no_cheaper_type"},
		},
		{
			rule:  "consolidate_after counts from the last pod that left",
			sets:  shrunk(pool + "consolidate_after=10m"),
			nodes: []string{"k-0 large 1 61 781", "k-1 small 715 775 - no_cheaper_type"},
		},
		{rule: "WhenEmpty", sets: shrunk(pool + "consolidation=WhenEmpty"), nodes: stays("consolidation_policy")},
		{rule: "a budget of none", sets: shrunk(pool + "budget=0"), nodes: stays("node_pool_budget")},
		{rule: "a pod's budget", sets: shrunk("workloads.w.disruption_budget.min_available=1"), nodes: stays("disruption_budget")},
		{rule: "do-not-disrupt", sets: shrunk(`workloads.w.annotations={ "karpenter.sh/do-not-disrupt" = "true" }`), nodes: stays("do_not_disrupt")},
		{
			// The pod started at 61 s, so it is free at 361 s.
			rule:  "do-not-disrupt for a time",
			sets:  shrunk(`workloads.w.annotations={ "karpenter.sh/do-not-disrupt" = "5m" }`),
			nodes: []string{"k-0 large 1 61 451", "k-1 small 385 445 - no_cheaper_type"},
		},
		{rule: "spot is not replaced by spot", sets: shrunk(pool + "capacity_types=['spot']"), nodes: stays("spot_to_spot")},
		{
			rule:  "a command that no longer holds after 15 s is dropped",
			sets:  shrunk("events=[{ " + simtest.ScaleTo(1, "95s") + " }, { " + simtest.ScaleTo(5, "110s") + " }]"),
			nodes: stays("no_cheaper_type"),
		},
		{
			// The loops follow the command of 115 s, and that of 195 s is the first to find no pod expected on the new node.
			rule:    "a bare pod is evicted, and lost",
			sets:    []string{"workloads.x={ cpu = 4, duration = '34s' }"},
			nodes:   []string{"k-0 large 1 61 181", "k-1 small 115 175 215"},
			warning: "pods of w that no controller replaces (pods: 1)",
		},
		{
			rule:  "a node expires with no replacement first, whatever the budget",
			sets:  []string{replica, pool + "expire_after=5m", pool + "budget=0", "until=400s", simtest.Expecting("outage_s == 61")},
			nodes: []string{"k-0 small 1 61 306", "k-1 small 302 362 - node_pool_budget"},
		},
		{
			rule: "its drain waits for a protected pod until the grace period ends",
			sets: []string{
				pool + "expire_after=5m", pool + "termination_grace_period=100s", "until=500s",
				`workloads.w.annotations={ "karpenter.sh/do-not-disrupt" = "true" }`,
			},
			nodes:   []string{"k-0 small 1 61 372"},
			warning: "no controller replaces",
		},
	})
}

func TestSpotAndStockouts(t *testing.T) {
	const either = pool + "capacity_types=['spot', 'on-demand']"
	checkLives(t, []lifeCase{
		{
			rule:  "spot costs 40%",
			sets:  []string{either, "workloads.w.duration=100s", simtest.Expecting("billed_cost > 75.59", "billed_cost < 75.61")},
			nodes: []string{"k-0 small 1 61 190"},
		},
		{
			rule:  "an interrupted node is drained at its notice, while another boots",
			sets:  []string{either, replica, "events=[{ at = '100s', do = 'interrupt' }]", simtest.Expecting("outage_s == 61")},
			nodes: []string{"k-0 small 1 61 105", "k-1 small 101 161 - spot_to_spot"},
		},
		{
			// Its pod is collected only at 280 s, and the node that was launched for it has gone as empty by then.
			rule: "a pod that may not be evicted goes with the machine, two minutes later",
			sets: []string{
				either, replica, "events=[{ at = '100s', do = 'interrupt' }]", "workloads.w.disruption_budget.min_available=1",
			},
			nodes: []string{"k-0 small 1 61 220", "k-1 small 101 161 260", "k-0-r1 small 281 341 - disruption_budget"},
		},
		{
			rule:  "the next cheapest type stands in for one that is sold out",
			sets:  []string{"events=[{ at = '0s', do = 'stockout', type = 'small' }]", "until=100s"},
			nodes: []string{"k-0 medium 1 61 - no_cheaper_type"},
		},
		{
			rule: "a pattern for types does not match the name of a NodePool",
			sets: []string{
				"autoscaler.node_pools.spare={ zones = ['a'], boot_time = '60s', weight = 10 }",
				"events=[{ at = '0s', do = 'stockout', type = 's*' }]", "until=100s",
			},
			nodes: []string{"spare-0 medium 1 61 - no_cheaper_type"},
		},
		{
			// The first claim may be spot, and so is nothing else. The pod triggers again at 10 s.
			rule: "on demand stands in for spot",
			sets: []string{
				either, "events=[{ at = '0s', do = 'stockout', capacity_type = 'spot' }]", "until=111s", simtest.Expecting("billed_cost == 100"),
			},
			nodes: []string{"k-0 small 11 71 - no_cheaper_type"},
		},
		{
			rule:    "a stockout that lasts does not keep the run going",
			sets:    []string{"events=[{ at = '0s', do = 'stockout', pool = 'k' }]"},
			warning: "never settled",
		},
	})
}

func TestALocalVolumeIsLostWithItsNode(t *testing.T) {
	o := simtest.Run(t, emptyCluster, fmt.Sprintf("import.paths=[%q]", inTestdata("local-class.yaml")),
		"workloads.w={ kind = 'statefulset', cpu = 1, volumes = [{ class = 'local-pv', size = '1Gi' }] }",
		"workloads.x={ cpu = 4, duration = '34s' }")
	if !slices.ContainsFunc(o.Warnings, func(w string) bool { return strings.Contains(w, "data was lost") }) || o.Number("replicas_missing") != 1 {
		t.Errorf("%v replicas are missing, and the warnings are %q", o.Number("replicas_missing"), o.Warnings)
	}
}

// Nodes in 64 other zones use up the spare slots, so that the node in b is launched in the slot of the one in a.
func TestANodeReachesTheStaticVolumesOfItsOwnZone(t *testing.T) {
	const volume = "{ class = 'zonal', size = '1Gi' }"
	sets := []string{fmt.Sprintf("import.paths=[%q]", inTestdata("static-volumes.yaml")), "autoscaler.max_nodes_total=1", "workloads.w.count=0"}
	var zones []string
	runIn := func(zone, volumes string) {
		sets = append(sets, fmt.Sprintf("workloads.%s={ cpu = 1, start = '%dh', duration = '10s', volumes = [%s], "+
			"spec.nodeSelector = { 'topology.kubernetes.io/zone' = '%[1]s' } }", zone, len(zones), volumes))
		zones = append(zones, strconv.Quote(zone))
	}
	runIn("a", volume)
	for i := range 64 {
		runIn(fmt.Sprint("other-", i), "")
	}
	runIn("b", volume)
	o := simtest.Run(t, emptyCluster, append(sets, pool+"zones=["+strings.Join(zones, ",")+"]")...)
	var volumes []string
	for _, claim := range o.Volumes {
		volumes = append(volumes, claim.Volume)
	}
	if diff := cmp.Diff([]string{"in-a", "in-b"}, volumes); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// Each node expires just after it has joined, and so the next is launched.
func TestChurnThatNeverSettlesLetsTheRunEnd(t *testing.T) {
	o := simtest.RunToItsEnd(t, emptyCluster+"kind = 'deployment'\n[autoscaler.node_pools.brief]\nweight = 1\nexpire_after = '95s'\n")
	if !slices.ContainsFunc(o.Warnings, func(w string) bool { return strings.Contains(w, "never settled") }) {
		t.Errorf("the warnings are %q", o.Warnings)
	}
}

func TestAPoolThatServesAsATypeKeepsItsOwnLabel(t *testing.T) {
	simtest.Run(t, simtest.Instant+`
[autoscaler]
kind = "karpenter"
node_pools.k.types = ["large"]
[nodes.n]
count = 0
max = 1
cpu = 4
memory = "4Gi"
labels."node.kubernetes.io/instance-type" = "large"
[workloads.w]
cpu = 3
count = 2
`, simtest.Expecting("pods_started == 1", "nodes_added == 1"))
}

// The DaemonSet's pod preempts the replica on each new node, which then goes as empty.
func TestConsolidationThatNeverSettlesLetsTheRunEnd(t *testing.T) {
	o := simtest.RunToItsEnd(t, strings.Replace(emptyCluster, simtest.Instant, "", 1)+`
kind = "deployment"
spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = [
  { topologyKey = "kubernetes.io/hostname", labelSelector.matchLabels.app = "d" },
]
[workloads.d]
kind = "daemonset"
labels.app = "d"
priority = 1
min_ready = "1h"
`)
	if !slices.ContainsFunc(o.Warnings, func(w string) bool { return strings.Contains(w, "never settled") }) {
		t.Errorf("the warnings are %q", o.Warnings)
	}
}
