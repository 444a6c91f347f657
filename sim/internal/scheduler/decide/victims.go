package decide

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/plugins"
)

// harm is what making room on one node would cost. With no victims, there is no way to.
type harm struct {
	brokenBudgets, victims int32
	// highest and started are those of the most important victim.
	highest int32
	// budgeted is set if a budget had a say. That can change while the node does not.
	budgeted bool
	started  engine.Time
	// sum has every priority shifted above 0, so that a further victim never lowers it.
	sum int64
}

func (h *harm) less(other *harm) bool {
	switch {
	case h.brokenBudgets != other.brokenBudgets:
		return h.brokenBudgets < other.brokenBudgets
	case h.highest != other.highest:
		return h.highest < other.highest
	case h.sum != other.sum:
		return h.sum < other.sum
	case h.victims != other.victims:
		return h.victims < other.victims
	}
	return h.started > other.started
}

// trial is the harm that a class would do on a node, until the node's version is past.
type trial struct {
	harm
	past int
}

// trialsOf returns what is known of a class, by node, or nil if that cannot be kept. In a storm
// of preemptions each pod tries hundreds of nodes, of which only a few have changed.
func (d *Decider) trialsOf(pod *plugins.Pod) []trial {
	const mostTrials = 1 << 20
	if !d.concernOf(pod).local || pod.Only != nil {
		return nil
	}
	if nodes := len(d.position); d.trials[pod.Class] == nil {
		if d.trials == nil || len(d.trials)*nodes > mostTrials {
			d.trials = map[*cluster.Class][]trial{}
		}
		d.trials[pod.Class] = make([]trial, nodes)
	}
	return d.trials[pod.Class]
}

func (c *Cache) harmOn(d *Decider, r *Resident, node cluster.NodeID, known []trial) harm {
	if known != nil && c.versions[node] < known[node].past {
		return known[node].harm
	}
	_, h := c.tryWithoutLesser(d, r, node)
	if known != nil && !h.budgeted {
		known[node] = trial{h, c.versions[node] + 1}
	}
	return h
}

func moreImportantFirst(a, b *Resident) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Started, b.Started))
}

// tryWithoutLesser takes all lesser pods off a node, and puts back as many as it
// can: first those that a budget protects, and the more important first.
func (c *Cache) tryWithoutLesser(d *Decider, r *Resident, node cluster.NodeID) (victims []*Resident, h harm) {
	lesser := c.lesser[:0]
	for _, p := range c.byNode[node] {
		if p.Priority < r.Priority {
			lesser, h.budgeted = append(lesser, p), h.budgeted || len(p.Budgets) > 0
			c.count(p, node, -1)
		}
	}
	c.lesser = lesser
	away := lesser
	if len(lesser) > 0 && d.judgeOne(&r.Pod, node) == accepted {
		slices.SortStableFunc(lesser, moreImportantFirst)
		var protected []*Resident
		if h.budgeted {
			protected, lesser = splitByBudget(lesser)
			lesser = append(protected, lesser...)
		}
		for i, p := range lesser {
			if c.count(p, node, 1); d.judgeOne(&r.Pod, node) != accepted {
				c.count(p, node, -1)
				victims, h.sum = append(victims, p), h.sum+int64(p.Priority)-math.MinInt32
				if i < len(protected) {
					h.brokenBudgets++
				}
			}
		}
		slices.SortStableFunc(victims, moreImportantFirst)
		away = victims
	}
	for _, p := range away {
		c.count(p, node, 1)
	}
	if len(victims) > 0 {
		h.victims, h.highest, h.started = int32(len(victims)), victims[0].Priority, victims[0].Started
	}
	return victims, h
}

// splitByBudget finds the pods whose going would break a budget, if they went in this order.
func splitByBudget(pods []*Resident) (protected, rest []*Resident) {
	spent := map[*cluster.Budget]int{}
	for _, p := range pods {
		// As in kube-scheduler, a pod that breaks one budget is not charged to those after it.
		breaks := slices.ContainsFunc(p.Budgets, func(budget *cluster.Budget) bool {
			spent[budget]++
			return spent[budget] > budget.Allowed()
		})
		if breaks {
			protected = append(protected, p)
		} else {
			rest = append(rest, p)
		}
	}
	return protected, rest
}
