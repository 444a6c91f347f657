package cycle

import (
	"cmp"

	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/workload"
)

// This file follows fairPreemptions in pkg/scheduler/preemption, and the package fairsharing below it.

// pool has the rest of each queue's admitted Workloads, from its next candidate on.
type pool map[*quota.Node][]*Workload

func (p *preemption) fair() []Victim {
	candidates := pool{}
	for _, q := range p.Tree(p.head.Queue) {
		if q != p.head.Queue && !q.Quota.Borrows(p.short) {
			continue
		}
		if found := p.fromCandidate(q.admitted); found != nil {
			candidates[q.Quota] = found
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	// Shares are compared as they would be with the head admitted.
	p.node.Charge(p.usage)
	rejected := pool{}
	hasRoom := p.firstStrategy(candidates, rejected) || len(p.strategies) > 1 && p.secondStrategy(rejected)
	p.node.Refund(p.usage)
	if hasRoom {
		return p.settle(true)
	}
	p.giveUp()
	return nil
}

// takeFairly takes a victim, and reports whether that makes room for the head, which is charged meanwhile.
func (p *preemption) takeFairly(w *Workload, ground Ground) bool {
	p.take(w, ground)
	p.node.Refund(p.usage)
	defer p.node.Charge(p.usage)
	return p.headFits(true)
}

func (p *preemption) firstStrategy(candidates, rejected pool) (hasRoom bool) {
	isWithinNominal := !p.node.Borrows(p.short)
	for {
		queue := p.greediest(p.node.Root, candidates)
		if queue == nil {
			return false
		}
		left := candidates[queue]
		ground := InCohortFairSharing
		switch {
		case queue == p.node:
			ground = InClusterQueue
		case isWithinNominal:
			ground = InCohortReclamation
		default:
			for left != nil && !p.isFair(p.strategies[0], left[0]) {
				if rejected[queue] == nil { // The second strategy looks at no other.
					rejected[queue] = left[:1]
				}
				left = p.fromCandidate(left[1:])
			}
		}
		if left == nil {
			delete(candidates, queue)
			continue
		}
		candidates[queue] = p.fromCandidate(left[1:])
		if p.takeFairly(left[0], ground) {
			return true
		}
	}
}

// secondStrategy takes at most one Workload of each queue.
func (p *preemption) secondStrategy(rejected pool) (hasRoom bool) {
	for {
		queue := p.greediest(p.node.Root, rejected)
		if queue == nil {
			return false
		}
		w := rejected[queue][0]
		delete(rejected, queue)
		if p.isFair(workload.LessThanInitialShare, w) && p.takeFairly(w, InCohortFairSharing) {
			return true
		}
	}
}

// isFair compares the head's branch with that of a Workload in another queue, just below their common cohort.
func (p *preemption) isFair(strategy workload.FairStrategy, w *Workload) bool {
	queue := w.Queue.Quota
	ours, theirs := p.node.Branch(queue).Share(), queue.Branch(p.node)
	if strategy == workload.LessThanInitialShare {
		return ours.Compare(theirs.Share()) < 0
	}
	queue.Refund(w.Usage)
	defer queue.Charge(w.Usage)
	return ours.Compare(theirs.Share()) <= 0
}

// greediest goes down the branches with the highest shares to a queue that has a candidate, or returns nil.
// A branch that does not borrow counts only if the head is in it.
func (p *preemption) greediest(n *quota.Node, candidates pool) (queue *quota.Node) {
	if n == p.node && len(candidates[n]) > 0 {
		return n
	}
	var highest quota.Share
	for _, child := range n.Queues {
		if len(candidates[child]) == 0 {
			continue
		}
		share := child.Share()
		if !share.IsBorrowing && child != p.node {
			continue
		}
		if queue == nil || cmp.Or(highest.Compare(share), p.evictionOrder(candidates[child][0], candidates[queue][0])) < 0 {
			queue, highest = child, share
		}
	}
	for _, child := range n.Cohorts {
		share := child.Share()
		if !share.IsBorrowing && !child.Holds(p.node) || queue != nil && share.Compare(highest) < 0 {
			continue
		}
		if below := p.greediest(child, candidates); below != nil {
			queue, highest = below, share
		}
	}
	return queue
}
