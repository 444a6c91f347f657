package decide

import (
	"math/bits"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Preemption is a way to make room for a pod that fits nowhere.
type Preemption struct {
	// Node is what the pod should now be nominated to, which may be cluster.NoNode, or the same as before.
	Node cluster.NodeID
	// Victims starts with the most important. It is empty if there is nothing new to do.
	Victims []*Resident
	// Examined counts the nodes that were tried without their lesser pods.
	Examined int
}

// Preempt looks for pods of lower priority whose going would let a pod fit. It follows a Decide that found no node,
// whose memo is still as that left it.
func (c *Cache) Preempt(d *Decider, r *Resident) Preemption {
	best := Preemption{Node: cluster.NoNode}
	if policy := r.Spec.PreemptionPolicy; d.preemption == nil || policy != nil && *policy == corev1.PreemptNever || !c.hasPodBelow(r.Priority) {
		return best
	}
	if node := r.Nominated; node != cluster.NoNode && d.couldBeFreed(&r.Pod, node, d.judgeOne(&r.Pod, node)) &&
		slices.ContainsFunc(c.byNode[node], func(p *Resident) bool { return p.Preempted && p.Priority < r.Priority }) {
		return Preemption{Node: node} // its earlier victims are still on their way out
	}
	c.ownRoom(r)
	defer c.ownRoom(r)
	nodes := d.freeableNodes(&r.Pod)
	if len(nodes) == 0 {
		return best
	}
	// Like the search for a node, this starts anywhere and stops when it has enough.
	enough := max(d.preemption.MinNodes, len(nodes)*d.preemption.MinPercentage/100)
	offset, examined, found := c.offsets.IntN(len(nodes)), 0, 0
	var least harm
	for known := d.trialsOf(&r.Pod); examined < len(nodes) && (found < enough || found == 0 || least.brokenBudgets > 0); examined++ {
		node := nodes[(offset+examined)%len(nodes)]
		if h := c.harmOn(d, r, node, known); h.victims > 0 {
			if found++; found == 1 || h.less(&least) {
				best.Node, least = node, h
			}
		}
	}
	if best.Examined = examined; found > 0 {
		best.Victims, _ = c.tryWithoutLesser(d, r, best.Node)
	}
	return best
}

func (c *Cache) hasPodBelow(priority int32) bool {
	for placed := range c.priorities {
		if placed < priority {
			return true
		}
	}
	return false
}

func (d *Decider) freeableNodes(pod *plugins.Pod) []cluster.NodeID {
	if named, narrowed := d.namedNodes(pod); narrowed {
		return slices.DeleteFunc(slices.Clone(named), func(node cluster.NodeID) bool { return !d.couldBeFreed(pod, node, d.judgeOne(pod, node)) })
	}
	nodes := d.freeable[:0]
	for position, r := range d.judgeAll(pod, d.memoFor(pod)) {
		if d.couldBeFreed(pod, d.order[position], r) {
			nodes = append(nodes, d.order[position])
		}
	}
	d.freeable = nodes
	return nodes
}

// couldBeFreed reports whether removing pods might lift a rejection.
func (d *Decider) couldBeFreed(pod *plugins.Pod, node cluster.NodeID, r rejection) bool {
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
