package sim_test

import (
	"slices"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// deadNode is a node that has failed for good, and is still in the cluster at the end.
type deadNode struct {
	// evictionsStopped says that so many nodes are down that the node lifecycle controller leaves its pods alone.
	evictionsStopped bool
}

// deadNodes works out from the events which nodes end dead, by name.
func deadNodes(o *simtest.Outcome, sc *scenario.Scenario) map[string]deadNode {
	left := simtest.Where(o.Nodes, func(n record.Node) bool { return n.Ready.Happened() && !n.Removed.Happened() })
	down := simtest.Where(left, func(n record.Node) bool {
		return slices.ContainsFunc(sc.Events, func(e scenario.Event) bool { return failsForGood(e, n) })
	})
	dead := map[string]deadNode{}
	for _, node := range down {
		isInZone := func(n record.Node) bool { return n.Zone == node.Zone }
		zoneSize := len(simtest.Where(left, isInZone))
		zoneDown := len(simtest.Where(down, isInZone))
		// A zone that is wholly down is evicted as usual, while some node elsewhere is up.
		isPartlyDisrupted := zoneDown > 2 && zoneDown < zoneSize && 100*zoneDown >= 55*zoneSize
		dead[node.Name] = deadNode{evictionsStopped: len(down) == len(left) || isPartlyDisrupted && zoneSize <= 50}
	}
	return dead
}

func failsForGood(e scenario.Event, n record.Node) bool {
	isTarget := e.Node == n.Name || e.Pool != "" && e.Pool == n.Pool || e.Zone != "" && e.Zone == n.Zone
	return e.Do == scenario.FailNode && e.For == nil && isTarget && n.Ordered <= record.Time(e.At)
}
