package autoscaler_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// cluster has one empty pool of 4-core nodes, which boot in a minute, and no other delay.
const cluster = simtest.Instant + `
[autoscaler]
kind = "cluster-autoscaler"
[nodes.n]
count = 0
max = 10
cpu = 4
memory = "16Gi"
boot_time = "60s"
price = 3600
disks.ssd = "100Gi"
[storage_classes]
local = {}
[workloads.w]
cpu = 3
`

// lives spells each node as "NAME ORDERED READY REMOVED KEPT_BY", in seconds.
func lives(o *simtest.Outcome) (rows []string) {
	for _, n := range o.Nodes {
		rows = append(rows, strings.TrimSpace(fmt.Sprint(n.Name, " ", simtest.WholeSeconds(n.Ordered), " ",
			simtest.WholeSeconds(n.Ready), " ", simtest.WholeSeconds(n.Removed), " ", n.KeptBy)))
	}
	return rows
}

func TestLivesOfNodes(t *testing.T) {
	const (
		replica  = "workloads.w={ kind = 'deployment', cpu = 1 }"
		twoNodes = "nodes.n.count=2"
		claim    = "workloads.w.volumes=[{ class = 'local', size = '1Gi' }]"
		// busy fills over half of the node that it prefers, and leaves room for one core.
		busy = "workloads.busy={ cpu = 3, spec.nodeName = 'n-0' }"
	)
	for _, c := range []struct {
		rule        string
		sets, nodes []string
		warning     string
	}{
		{
			// The pod is too new for the loop that it triggers. It runs from 70 s to 170 s, and its node is unneeded from then.
			rule:  "a node is billed from its order until 10 minutes and 5 s after it is unneeded",
			sets:  []string{"workloads.w.duration=99.9s", simtest.Expecting("billed_cost == 765", "nodes_added == 1", "nodes_removed == 1")},
			nodes: []string{"n-0 10 70 775 unneeded_time"},
		},
		{
			rule: "a later node has a name of its own, and pulls its images again",
			sets: []string{
				"workloads.w={ count = 2, duration = '5s', arrival = { process = 'batches', size = 1, every = '1h' } }",
				"kubelet.image_pull_time=20s", simtest.Expecting("startup_p50_s > 90"),
			},
			nodes: []string{"n-0 10 70 705 unneeded_time", "n-0-r1 3610 3670 4305 unneeded_time"},
		},
		{rule: "a bare pod keeps its node", sets: []string{twoNodes, busy, "workloads.w.cpu=1"}, nodes: []string{"n-0 0 0 - utilization", "n-1 0 0 - bare_pod"}},
		{rule: "a replica is moved", sets: []string{twoNodes, busy, replica}, nodes: []string{"n-0 0 0 - utilization", "n-1 0 0 620 unneeded_time"}},
		{
			rule:  "unless it has no room elsewhere",
			sets:  []string{twoNodes, busy, replica, "workloads.w.cpu=2"},
			nodes: []string{"n-0 0 0 - utilization", "n-1 0 0 - no_room_elsewhere"},
		},
		{
			rule:    "or a local volume",
			sets:    []string{twoNodes, busy, replica, claim},
			nodes:   []string{"n-0 0 0 - utilization", "n-1 0 0 - local_volume"},
			warning: "their pods have local volumes",
		},
		{
			// It fails at 10 s, and would be tried again every 5 minutes. The first such time after 1,000 s is 1,210 s.
			rule: "a node that was left alone while the autoscaler slept keeps its rhythm",
			sets: []string{
				twoNodes, busy, replica, "workloads.w.cpu=2", "nodes.n.cpu=5", "workloads.x={ cpu = 1, spec.nodeName = 'n-0', duration = '1000s' }",
			},
			nodes: []string{"n-0 0 0 - utilization", "n-1 0 0 1820 unneeded_time"},
		},
		{rule: "a claim on local disks orders nothing", sets: []string{claim}, warning: "reported by host"},
		{
			rule:  "unless capacity is not tracked",
			sets:  []string{claim, "autoscaler.storage_capacity_tracking=false", simtest.Expecting("pods_started == 1")},
			nodes: []string{"n-0 10 70 - utilization"},
		},
		{
			rule:  "a stockout backs off for 5 minutes and then 10",
			sets:  []string{"events=[{ at = '0s', do = 'stockout', pool = 'n', for = '6m' }]"},
			nodes: []string{"n-0 910 970 - utilization"},
		},
		{
			rule:    "a stockout that lasts does not keep the run going",
			sets:    []string{"events=[{ at = '0s', do = 'stockout', pool = 'n' }]"},
			warning: "would go on for ever",
		},
		{
			// It is unreachable at 150 s, its pod is evicted at 450 s, and it has been unneeded for 20 minutes at 1,650 s or so.
			rule: "a failed node is replaced, and removed after 20 minutes",
			sets: []string{
				"nodes.n={ count = 2, min = 1 }", busy, "workloads.w.kind=deployment", "events=[{ at = '100s', do = 'fail_node', node = 'n-1' }]",
			},
			nodes: []string{"n-0 0 0 - utilization", "n-1 0 0 1655 unneeded_time", "n-2 460 520 - utilization"},
		},
	} {
		t.Run(c.rule, func(t *testing.T) {
			o := simtest.Run(t, cluster, c.sets...)
			if diff := cmp.Diff(c.nodes, lives(o)); diff != "" {
				t.Errorf("the nodes differ (-want +got):\n%s", diff)
			}
			if !strings.Contains(strings.Join(o.Warnings, "\n"), c.warning) {
				t.Errorf("no warning says %q: %q", c.warning, o.Warnings)
			}
		})
	}
}

func TestExpandersAndBalance(t *testing.T) {
	// Four pods of 3 cores fit four small nodes, or one large one with as much unused.
	const large = "nodes.large={ count = 0, max = 5, cpu = 32, memory = '128Gi', price = 1 }"
	for _, c := range []struct {
		sets []string
		want string
	}{
		{[]string{large}, "n n n n"},
		{[]string{large, "autoscaler.expander=least-nodes"}, "large"},
		{[]string{large, "autoscaler.expander=price"}, "large"},
		{[]string{large, "autoscaler={ expander = 'priority', priorities.large = 1 }"}, "large"},
		{[]string{large, "autoscaler.expander=most-pods,least-waste"}, "n n n n"},
		{[]string{"nodes.n.zones=['a', 'b']", "autoscaler.balance_similar_node_groups=true"}, "na na nb nb"},
	} {
		var got []string
		for _, node := range simtest.Run(t, cluster, append(c.sets, "workloads.w.count=4")...).Nodes {
			got = append(got, node.Pool+node.Zone)
		}
		slices.Sort(got)
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v gives the nodes %v, want %s", c.sets, got, c.want)
		}
	}
}

func TestAWaitIsChargedToProvisioningUntilThePoolIsAtItsMax(t *testing.T) {
	o := simtest.Run(t, cluster, "nodes.n.max=1", "workloads.w.count=2", "until=1000s")
	waits := map[record.Cause]float64{}
	for _, row := range o.Causes {
		waits[row.Cause] = math.Round(row.WaitSeconds)
	}
	// One pod waits 70 s for its node. The other is counted on until the order at 10 s shows that it will get none.
	want := map[record.Cause]float64{record.CauseNodeProvisioning: 80, record.CauseNodeCapacity: 990}
	if diff := cmp.Diff(want, waits); diff != "" || !slices.Equal(o.PoolsAtMax, []string{"n"}) {
		t.Errorf("the pools at their max are %v, and the waits (-want +got):\n%s", o.PoolsAtMax, diff)
	}
}

func TestIdleHoursAddUpByReason(t *testing.T) {
	// The node boots for 60 s, and then has three quarters of its CPU free until 3,670 s.
	o := simtest.Run(t, cluster, "workloads.w.cpu=1", "until=3670.1s")
	want := []record.IdleNodes{{KeptBy: record.KeptByBarePod, Hours: 0.75}, {KeptBy: record.KeptBooting, Hours: 1.0 / 60}}
	if diff := cmp.Diff(want, o.Idle, cmpopts.EquateApprox(0.01, 0)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheSchedulerAvoidsANodeThatIsUnneeded(t *testing.T) {
	// Spreading would put the late pod on the empty node.
	sets := []string{"nodes.n.count=2", "workloads.w.spec.nodeName=n-0", "workloads.late={ cpu = '500m', start = '1m' }"}
	for taints, want := range map[int]string{10: "n-0", 0: "n-1"} {
		o := simtest.Run(t, cluster, append(sets, fmt.Sprint("autoscaler.max_bulk_soft_taint_count=", taints))...)
		if got := o.Pod("late-0").Node; got != want {
			t.Errorf("with up to %d soft taints it went to %s, want %s", taints, got, want)
		}
	}
}

func TestNodesThatAreUnneededOnlyByChanceLetTheRunEnd(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	result, err := sim.Run(ctx, simtest.LoadFile(t, "testdata/undecided.toml"), record.Sink{})
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(result.Warnings, "\n"); !strings.Contains(got, "removals that came to nothing") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestALateMachineIsKeptIfItsPoolsMinNeedsIt(t *testing.T) {
	late := []string{"until=10m", "autoscaler.max_node_provision_time=30s"}
	simtest.Run(t, cluster, append(late, simtest.Expecting("pods_started == 0"))...)
	o := simtest.Run(t, cluster, append(late, "nodes.n.min=1", simtest.Expecting("pods_started == 1"))...)
	if got := lives(o); len(got) != 1 {
		t.Errorf("the nodes are %q, want only the first that was ordered", got)
	}
}
