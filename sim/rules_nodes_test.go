package sim_test

import (
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// checkBill works the bill out again from the rows of nodes.csv, and finds each pod's node among them.
func checkBill(t simtest.TB, o *simtest.Outcome) {
	var hours, cost float64
	names := map[string]bool{"": true}
	for _, node := range o.Nodes {
		if names[node.Name] {
			t.Fatalf("two nodes are named %q", node.Name)
		}
		names[node.Name] = true
		end := o.To
		if node.Removed.Happened() {
			end = min(end, node.Removed)
		}
		billed := max(0, time.Duration(end-max(o.From, node.Ordered)).Hours())
		hours += billed
		cost += billed * node.Price
	}
	for metric, want := range map[string]float64{"billed_node_hours": hours, "billed_cost": cost} {
		if got := o.Number(metric); math.Abs(got-want) > 1e-6*(1+want) {
			t.Fatalf("%s is %v, but the rows give %v", metric, got, want)
		}
	}
	for _, pod := range o.Pods {
		if pod.Running.Happened() && !names[pod.Node] {
			t.Fatalf("a pod ran on a node that has no row: %+v", pod)
		}
	}
}

// checkPoolBounds follows the size of each autoscaled pool, unless an event may take it past its bounds.
func checkPoolBounds(t simtest.TB, o *simtest.Outcome, sc *scenario.Scenario) {
	resizes := func(e scenario.Event) bool {
		return e.Do == scenario.AddNodes || e.Do == scenario.RemoveNodes || e.MaxSurge != nil
	}
	if slices.ContainsFunc(sc.Events, resizes) {
		return
	}
	for _, pool := range sc.Nodes {
		nodes := simtest.Where(o.Nodes, func(n record.Node) bool { return n.Pool == pool.Name })
		sizeAt := func(at record.Time) int {
			return len(simtest.Where(nodes, func(n record.Node) bool {
				return n.Ordered <= at && (!n.Removed.Happened() || at < n.Removed)
			}))
		}
		// Karpenter has no minimum. Spot machines go whatever it is, and so do those for which the cloud reports an error.
		keepsMin := sc.AutoscalerKind() != scenario.Karpenter && !pool.Spot &&
			!slices.ContainsFunc(sc.Events, func(e scenario.Event) bool { return e.Failure == scenario.FailWithError })
		// A node that has failed for good can leave its pool, and still have its row.
		keepsMax := pool.Max != nil &&
			!slices.ContainsFunc(sc.Events, func(e scenario.Event) bool { return e.Do == scenario.FailNode && e.For == nil })
		for _, node := range nodes {
			if keepsMax && sizeAt(node.Ordered) > *pool.Max {
				t.Fatalf("the pool %s is above its max with %+v", pool.Name, node)
			}
			if keepsMin && node.Removed.Happened() && sizeAt(node.Removed) < min(pool.Min, pool.Count) {
				t.Fatalf("the pool %s is below its min without %+v", pool.Name, node)
			}
		}
	}
}
