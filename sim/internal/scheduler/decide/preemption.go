// Follows pkg/scheduler/framework/preemption/preemption.go, v1.37.

package decide

import (
	"math/bits"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/plugins"
)

// Preemption is a way to make room for a pod that fits nowhere.
type Preemption struct {
	// Node is what the pod should now be nominated to, which may be cluster.NoNode, or the same as before.
	Node cluster.NodeID
	// Victims starts with the most important. It is empty if there is nothing new to do.
	Victims []*PodInfo
	// Examined counts the nodes that were tried without their pods of lower priority.
	Examined int
	// ProtectedFor is the time until a plugin's protection of some pod ends, or 0. It is set only if no victims were found.
	ProtectedFor time.Duration
}

// Preempt looks for pods of lower priority whose removal would let a pod fit. It must come
// straight after a Decide that found no node, since it reads the memo that this left.
func (c *Cache) Preempt(d *Decider, p *PodInfo) Preemption {
	result := Preemption{Node: cluster.NoNode}
	neverPreempts := p.Spec.PreemptionPolicy != nil && *p.Spec.PreemptionPolicy == corev1.PreemptNever
	if d.preemption == nil || neverPreempts || !c.hasPodBelow(p.Priority) {
		return result
	}
	if c.awaitsVictims(d, p) {
		return Preemption{Node: p.Nominated}
	}
	c.invalidateNominatedNode(p)
	defer c.invalidateNominatedNode(p)
	d.updateOrder()
	nodes := d.potentialNodes(&p.Pod)
	if len(nodes) == 0 {
		return result
	}

	// The search starts anywhere. It stops once it has enough candidates, of which one breaks no budget.
	toFind := max(1, d.preemption.MinNodes, len(nodes)*d.preemption.MinPercentage/100)
	offset := c.offsets.IntN(len(nodes))
	cached := d.cachedCandidates(&p.Pod)
	var best candidate
	found := 0
	c.protectedFor = 0
	for result.Examined < len(nodes) && (found < toFind || best.budgetViolations > 0) {
		node := nodes[(offset+result.Examined)%len(nodes)]
		result.Examined++
		next := c.candidateOn(d, p, node, cached)
		if next.victims == 0 {
			continue
		}
		found++
		if found == 1 || next.betterThan(&best) {
			best = next
			result.Node = node
		}
	}
	if found > 0 {
		result.Victims, _ = c.selectVictimsOnNode(d, p, result.Node)
	} else {
		result.ProtectedFor = c.protectedFor
	}
	return result
}

// SkipSearches stands for so many calls of Preempt that examined some nodes, and found no victims.
func (c *Cache) SkipSearches(searches int) { c.offsets.Skip(searches) }

func (c *Cache) hasPodBelow(priority int32) bool {
	for placed := range c.podsByPriority {
		if placed < priority {
			return true
		}
	}
	return false
}

// awaitsVictims reports whether victims are still on their way out of a pod's nominated node, which may yet take it.
func (c *Cache) awaitsVictims(d *Decider, p *PodInfo) bool {
	node := p.Nominated
	if node == cluster.NoNode || !d.preemptionMightHelp(&p.Pod, node, d.filterNode(&p.Pod, node)) {
		return false
	}
	return slices.ContainsFunc(c.podsOn[node], func(other *PodInfo) bool {
		return other.Preempted && other.Priority < p.Priority
	})
}

// potentialNodes returns, until its next call, the nodes where preemption might help.
func (d *Decider) potentialNodes(pod *plugins.Pod) []cluster.NodeID {
	nodes := d.potential[:0]
	consider := func(node cluster.NodeID, r rejection) {
		if d.preemptionMightHelp(pod, node, r) {
			nodes = append(nodes, node)
		}
	}
	if named, narrowed := d.namedNodes(pod); narrowed {
		for _, node := range named {
			consider(node, d.filterNode(pod, node))
		}
	} else if m := d.memoFor(pod); len(m.liveFilters) == 0 {
		for _, node := range d.order {
			consider(node, m.rejections[node])
		}
	} else {
		for position, r := range d.allRejections(pod, m) {
			consider(d.order[position], r)
		}
	}
	d.potential = nodes
	return nodes
}

// preemptionMightHelp reports whether removing pods might lift a rejection.
func (d *Decider) preemptionMightHelp(pod *plugins.Pod, node cluster.NodeID, r rejection) bool {
	if r == accepted {
		return true
	}
	f := &d.filters[r.filter]
	if r.verdict&f.capacity != 0 {
		for resource, cell := range d.view.Cells().Of(node) {
			if pod.Requests[resource] > cell.Allocatable {
				return false
			}
		}
	}
	wakes := f.reasons[bits.TrailingZeros32(uint32(r.verdict))].Wakes
	return wakes == 0 || wakes&plugins.PodRemoved != 0
}

// candidate is what making room on one node would cost. It has no victims if that cannot be done.
type candidate struct {
	budgetViolations, victims int32
	// highestPriority and started are those of the most important victim.
	highestPriority int32
	// usesBudgets is set if a disruption budget had a say. Its status can change while the node does not.
	usesBudgets bool
	started     engine.Time
	// prioritySum has every priority shifted above 0, so that a further victim never lowers it.
	prioritySum int64
	// pluginCost is what the profile's Preemptor says, or 0.
	pluginCost int64
}

func (c *candidate) betterThan(other *candidate) bool {
	switch {
	case c.budgetViolations != other.budgetViolations:
		return c.budgetViolations < other.budgetViolations
	case c.pluginCost != other.pluginCost:
		return c.pluginCost < other.pluginCost
	case c.highestPriority != other.highestPriority:
		return c.highestPriority < other.highestPriority
	case c.prioritySum != other.prioritySum:
		return c.prioritySum < other.prioritySum
	case c.victims != other.victims:
		return c.victims < other.victims
	}
	return c.started > other.started
}

// cachedCandidate holds for a class on a node, as long as the node last changed before staleAt.
type cachedCandidate struct {
	candidate
	staleAt generation
}

// cachedCandidates returns what is known of a class, by node, or nil if that cannot be kept. In a storm
// of preemptions each pod tries hundreds of nodes, of which only a few have changed.
func (d *Decider) cachedCandidates(pod *plugins.Pod) []cachedCandidate {
	const maxEntries = 1 << 20
	// A Preemptor's answers may depend on the time, and on the pod itself.
	if !d.relevantTo(pod).oneNode || pod.Only != nil || d.preemptor != nil {
		return nil
	}
	if d.candidates[pod.Class] == nil {
		nodes := len(d.position)
		if d.candidates == nil || len(d.candidates)*nodes > maxEntries {
			d.candidates = map[*cluster.Class][]cachedCandidate{}
		}
		d.candidates[pod.Class] = make([]cachedCandidate, nodes)
	}
	return d.candidates[pod.Class]
}

func (c *Cache) candidateOn(d *Decider, p *PodInfo, node cluster.NodeID, cached []cachedCandidate) candidate {
	if cached != nil && d.memos.changedAt[node] < cached[node].staleAt {
		return cached[node].candidate
	}
	victims, found := c.selectVictimsOnNode(d, p, node)
	if d.preemptor != nil && len(victims) > 0 {
		found.pluginCost = c.pluginCost(d, p, victims)
	}
	if cached != nil && !found.usesBudgets {
		cached[node] = cachedCandidate{found, d.memos.now + 1}
	}
	return found
}
