// Follows SelectVictimsOnNode in pkg/scheduler/framework/plugins/defaultpreemption, v1.37.

package decide

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// selectVictimsOnNode takes all pods of lower priority off a node, and then reprieves as many as
// it can: first those that a budget protects, and the more important first.
func (c *Cache) selectVictimsOnNode(d *Decider, p *PodInfo, node cluster.NodeID) (victims []*PodInfo, cost candidate) {
	trial := c.BeginTrial()
	defer trial.Undo()

	removed := c.removed[:0]
	for _, other := range c.podsOn[node] {
		if other.Priority < p.Priority && (d.preemptor == nil || !c.isProtected(d, p, other)) {
			removed = append(removed, removedPod{other, other.Devices})
			cost.usesBudgets = cost.usesBudgets || len(other.Budgets) > 0
		}
	}
	for _, other := range removed {
		trial.Remove(other.PodInfo)
	}
	c.removed = removed
	if len(removed) == 0 || !trial.Fits(d, p, node) {
		return nil, cost
	}

	slices.SortStableFunc(removed, func(a, b removedPod) int { return moreImportantFirst(a.PodInfo, b.PodInfo) })
	var violating []removedPod
	if cost.usesBudgets {
		violating, removed = splitByBudget(removed)
		removed = slices.Concat(violating, removed)
	}
	for i, other := range removed {
		trial.Place(other.PodInfo, node, other.devices)
		if trial.Fits(d, p, node) {
			continue
		}
		trial.Remove(other.PodInfo)
		victims = append(victims, other.PodInfo)
		cost.prioritySum += int64(other.Priority) - math.MinInt32
		if i < len(violating) {
			cost.budgetViolations++
		}
	}
	if len(victims) > 0 {
		slices.SortStableFunc(victims, moreImportantFirst)
		cost.victims = int32(len(victims))
		cost.highestPriority = victims[0].Priority
		cost.started = victims[0].Started
	}
	return victims, cost
}

// isProtected asks the Preemptor whether a pod must be spared for now, and notes when that ends.
func (c *Cache) isProtected(d *Decider, p, victim *PodInfo) bool {
	info := c.Describe(victim)
	until := d.preemptor.Protects(&p.Pod, info)
	if until <= info.Age {
		return until < 0
	}
	if left := until - info.Age; c.protectedFor == 0 || left < c.protectedFor {
		c.protectedFor = left
	}
	return true
}

// pluginCost must come after the trial, so that the Preemptor sees the cluster as it is.
func (c *Cache) pluginCost(d *Decider, p *PodInfo, victims []*PodInfo) int64 {
	infos := make([]plugins.PodInfo, len(victims))
	for i, victim := range victims {
		infos[i] = c.Describe(victim)
	}
	return d.preemptor.Cost(&p.Pod, infos)
}

// removedPod is a potential victim, with the devices that it gets back if it is reprieved.
type removedPod struct {
	*PodInfo
	devices cluster.Devices
}

func moreImportantFirst(a, b *PodInfo) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Started, b.Started))
}

// splitByBudget finds the pods whose removal would violate a budget, if they went in this order.
func splitByBudget(pods []removedPod) (violating, rest []removedPod) {
	spent := map[*cluster.Budget]int{}
	for _, p := range pods {
		if chargeBudgets(p.Budgets, spent) {
			rest = append(rest, p)
		} else {
			violating = append(violating, p)
		}
	}
	return violating, rest
}

// chargeBudgets counts a disruption against a pod's budgets, and reports whether they all allow it.
// As in kube-scheduler, a pod that violates one budget is not charged to those after it.
func chargeBudgets(budgets []*cluster.Budget, spent map[*cluster.Budget]int) (allowed bool) {
	for _, budget := range budgets {
		spent[budget]++
		if spent[budget] > budget.Allowed() {
			return false
		}
	}
	return true
}
