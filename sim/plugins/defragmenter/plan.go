package defragmenter

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// planner looks for victims during one pass.
type planner struct {
	*defragmenter
	pass plugins.Pass
	// nodes lists those that take pods, and total adds them up by resource.
	nodes []cluster.NodeID
	total []cluster.Cell
}

func newPlanner(d *defragmenter, pass plugins.Pass) *planner {
	p := &planner{defragmenter: d, pass: pass, total: make([]cluster.Cell, len(d.view.Resources()))}
	for node := range cluster.NodeID(len(d.view.Nodes())) {
		if d.view.Status(node)&^cluster.DeletionCandidate != 0 {
			continue
		}
		p.nodes = append(p.nodes, node)
		for r, cell := range d.view.Cells().Of(node) {
			p.total[r].Allocatable += cell.Allocatable
			p.total[r].Requested += min(cell.Requested, cell.Allocatable)
		}
	}
	return p
}

// size adds up a pod's shares of the cluster's resources.
func (p *planner) size(pod *plugins.Pod) (size float64) {
	for r, cell := range p.total {
		size += float64(pod.Requests[r]) / float64(max(1, cell.Allocatable))
	}
	return size
}

// shortfall adds up what a node lacks for a pod, in the same shares.
func (p *planner) shortfall(pod *plugins.Pod, node cluster.NodeID) (lack float64) {
	for r, cell := range p.view.Cells().Of(node) {
		lack += float64(max(0, pod.Requests[r]-cell.Free())) / float64(max(1, p.total[r].Allocatable))
	}
	return lack
}

// plan returns the pods to evict from one node, or nil. It tries first the nodes that lack the least.
func (p *planner) plan(pod *plugins.Pod) []plugins.Move {
	for r, cell := range p.total {
		if pod.Requests[r] > cell.Free() {
			return nil // The cluster is full, not fragmented.
		}
	}
	nodes := slices.Clone(p.nodes)
	slices.SortStableFunc(nodes, func(a, b cluster.NodeID) int { return cmp.Compare(p.shortfall(pod, a), p.shortfall(pod, b)) })
	for _, node := range nodes {
		arrival := plugins.Move{Pod: pod, Node: node}
		if p.shortfall(pod, node) == 0 && p.pass.Fits(arrival) {
			return nil // The scheduler will get to it.
		}
		victims := p.victimsFor(arrival)
		if len(victims) > 0 && len(victims) <= p.args.MaxEvictions && budgetsAllow(victims) && p.fitElsewhere(victims, arrival) {
			return victims
		}
	}
	return nil
}

// victimsFor takes off a node all that may move, and then puts back what it can, the largest first, as preemption does.
func (p *planner) victimsFor(arrival plugins.Move) []plugins.Move {
	pod := arrival.Pod
	var victims []plugins.Move
	for _, other := range p.pass.PodsOn(arrival.Node) {
		leaving := plugins.Move{Pod: other.Pod, Node: cluster.NoNode}
		// The replacement of a pod of higher priority could take the room back.
		mayYield := other.Priority <= pod.Priority && p.size(other.Pod) < p.size(pod)
		if mayYield && p.canMove(other) && budgetsAllow([]plugins.Move{leaving}) {
			victims = append(victims, leaving)
		}
	}
	makeRoom := func(leaving []plugins.Move) bool { return p.pass.Fits(append(slices.Clip(leaving), arrival)...) }
	if len(victims) == 0 || !makeRoom(victims) {
		return nil
	}
	slices.SortStableFunc(victims, func(a, b plugins.Move) int { return cmp.Compare(p.size(b.Pod), p.size(a.Pod)) })
	for i := 0; i < len(victims); {
		if fewer := slices.Concat(victims[:i], victims[i+1:]); makeRoom(fewer) {
			victims = fewer
		} else {
			i++
		}
	}
	return victims
}

// budgetsAllow keeps a plan from being carried out in part. The eviction API refuses any pod with two budgets.
func budgetsAllow(victims []plugins.Move) bool {
	spent := map[*cluster.Budget]int{}
	for _, victim := range victims {
		for _, budget := range victim.Pod.Budgets {
			spent[budget]++
			if spent[budget] > budget.Allowed() || len(victim.Pod.Budgets) > 1 {
				return false
			}
		}
	}
	return true
}

// fitElsewhere reports whether the victims all find other nodes, once the waiting pod has arrived.
func (p *planner) fitElsewhere(victims []plugins.Move, arrival plugins.Move) bool {
	moves := slices.Concat([]plugins.Move{arrival}, victims)
	for i := 1; i < len(moves); i++ {
		takesIt := func(node cluster.NodeID) bool {
			if _, isShort := p.view.Shortage(node, moves[i].Pod.Class, 0); isShort || node == arrival.Node {
				return false
			}
			moves[i].Node = node
			return p.pass.Fits(moves...)
		}
		if !slices.ContainsFunc(p.nodes, takesIt) {
			return false
		}
	}
	return true
}
