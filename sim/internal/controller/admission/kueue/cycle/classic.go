package cycle

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
)

// This file follows pkg/scheduler/preemption/classical.

// standing is how a candidate relates to the head. Candidates are taken in this order.
type standing uint8

const (
	// outsider is outside the smallest subtree whose unused quota covers the head.
	outsider standing = iota
	// neighbour is in another queue of that subtree.
	neighbour
	ownQueue
)

type candidate struct {
	*Workload
	standing standing
}

func (p *preemption) classic() []Victim {
	candidates := p.classicCandidates()
	if len(candidates) == 0 {
		return nil
	}
	for _, mayBorrow := range p.passes(candidates) {
		for _, c := range candidates {
			ground, isAllowed := p.groundFor(c, mayBorrow)
			if !isAllowed {
				continue
			}
			p.take(c.Workload, ground)
			if p.headFits(mayBorrow) {
				return p.settle(mayBorrow)
			}
		}
		p.giveUp()
	}
	return nil
}

func (p *preemption) classicCandidates() (candidates []candidate) {
	// home is the smallest subtree that covers the head, or else the whole tree.
	home, rest := p.node, p.usage
	for home.Parent != nil && !home.Covers(rest) {
		home, rest = home.Parent, home.ChargedToParent(rest)
	}
	for _, q := range p.Tree(p.head.Queue) {
		standing := outsider
		switch {
		case q == p.head.Queue:
			standing = ownQueue
		case !p.borrowsFromHead(q.Quota):
			continue
		case home.Holds(q.Quota):
			standing = neighbour
		}
		for _, w := range p.candidatesIn(q) {
			candidates = append(candidates, candidate{w, standing})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			trueFirst(a.IsEvicted, b.IsEvicted), cmp.Compare(a.standing, b.standing), p.evictionOrder(a.Workload, b.Workload),
		)
	})
	return candidates
}

// borrowsFromHead reports whether another queue borrows what is short, as does each cohort above it that lacks the head.
func (p *preemption) borrowsFromHead(queue *quota.Node) bool {
	for n := queue; !n.Holds(p.node); n = n.Parent {
		if !n.Borrows(p.short) {
			return false
		}
	}
	return true
}

// passes lists the searches to make, by whether the head may end up borrowing. Without that, more may be taken.
func (p *preemption) passes(candidates []candidate) []bool {
	has := func(wanted standing) bool {
		return slices.ContainsFunc(candidates, func(c candidate) bool { return c.standing == wanted })
	}
	isFull := slices.ContainsFunc(p.short, func(cell quota.Cell) bool { return p.node.Unused(cell) <= 0 })
	onlyReclaims := !isOn(p.head.Queue.BorrowWithinCohort)
	switch {
	case !has(outsider) && !has(neighbour), onlyReclaims && isFull:
		return []bool{true}
	case onlyReclaims && !has(outsider):
		return []bool{false, true}
	}
	return []bool{true, false}
}

func (p *preemption) groundFor(c candidate, mayBorrow bool) (ground Ground, isAllowed bool) {
	q := p.head.Queue
	isLow := c.Priority < p.head.Priority && (q.MaxPriorityThreshold == nil || c.Priority <= *q.MaxPriorityThreshold)
	switch {
	case c.standing == ownQueue:
		return InClusterQueue, true
	case !p.borrowsFromHead(c.Queue.Quota):
		return "", false
	case c.standing == outsider:
		return InCohortReclamation, true
	case isOn(q.BorrowWithinCohort) && isLow:
		return InCohortReclaimWhileBorrowing, true
	}
	return InCohortReclamation, !mayBorrow
}
