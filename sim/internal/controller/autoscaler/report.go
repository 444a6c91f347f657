package autoscaler

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/record"
)

// troubles is what kept the autoscaler from doing what a user would expect.
type troubles struct {
	// unreportedRoom holds the workloads whose pods would have got a node, but for their claims.
	unreportedRoom                                                                                     []cluster.WorkloadID
	hasKeptLocalVolume, hasStoodStill, hasGivenUp, hasStoppedRemoving, hasMetClusterLimit, lackedSlots bool
}

func (a *autoscaler) noteFull(g *group) {
	if g.pool.size >= g.pool.Max {
		g.pool.wasAtMax = true
	} else {
		a.hasMetClusterLimit = true
	}
}

func (a *autoscaler) noteUnreportedRoom(p *fleet.Pod) {
	if !slices.Contains(a.unreportedRoom, p.Workload) {
		a.unreportedRoom = append(a.unreportedRoom, p.Workload)
	}
}

func (a *autoscaler) addTables(result *record.Result) {
	a.log.AddTo(result, a.cloud)
	for _, p := range a.pools {
		if p.wasAtMax {
			result.PoolsAtMax = append(result.PoolsAtMax, p.Name)
		}
	}
}

func (a *autoscaler) warnings(*record.Result) (warnings []string) {
	warnIf := func(happened bool, format string, args ...any) {
		if happened {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	for _, id := range a.unreportedRoom {
		warnIf(true, "the autoscaler ordered no node for the pods of %s: their claims need room on local disks, "+
			"which is reported by host, so a node that does not exist yet has none; see autoscaler.storage_capacity_tracking",
			a.workloads[id].Name)
	}
	warnIf(a.hasKeptLocalVolume, "the autoscaler kept nodes that were little used, since their pods have local volumes, "+
		"and fit nowhere else; nodes.csv has them as kept_by %s", record.KeptByLocalVolume)
	warnIf(a.hasStoodStill, "the autoscaler did nothing for a time, since more than %d nodes and %v%% of them had failed",
		a.config.OKTotalUnreadyCount, a.config.MaxTotalUnreadyPercentage)
	warnIf(a.hasMetClusterLimit, "the autoscaler stopped at autoscaler.max_nodes_total, or at its limit of %d cores", mostCores)
	warnIf(a.hasGivenUp, "the run ends after %d orders that only followed a failure or a removal, "+
		"where the real autoscaler would go on for ever; set until to follow it further", mostRepeats)
	warnIf(a.hasStoppedRemoving, "the run ends after %d removals that came to nothing, "+
		"where the real autoscaler would go on trying; set until to follow it further", mostRepeats)
	warnIf(a.lackedSlots, "an order was put off, since so many removed nodes still had pods or claims "+
		"that ksim had no place for a new one; a real cluster has no such limit")
	return warnings
}

// check recounts the pools, and the view's cache.
func (a *autoscaler) check() error {
	for _, p := range a.pools {
		size := 0
		for _, g := range p.groups {
			for _, id := range g.Members {
				if a.nodes[id].exists {
					size++
				}
			}
		}
		if size != p.size {
			return fmt.Errorf("the autoscaler counts %d nodes in the pool %s, and has %d", p.size, p.Name, size)
		}
	}
	return a.Check()
}
