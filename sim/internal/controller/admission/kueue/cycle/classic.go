package cycle

import (
	"cmp"
	"container/heap"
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

// source is the candidates that are left in one queue. It begins with the next of them.
type source struct {
	rest     []*Workload
	standing standing
}

// before needs no rule for the head's own queue, since that has a standing to itself.
func (s *source) before(other *source) bool {
	a, b := s.rest[0], other.rest[0]
	return cmp.Or(trueFirst(a.IsEvicted, b.IsEvicted), cmp.Compare(s.standing, other.standing), evictionOrderInQueue(a, b)) < 0
}

func (*source) movedTo(int) {}

func (p *preemption) classic() []Victim {
	sources := p.sources()
	if len(sources) == 0 {
		return nil
	}
	for _, mayBorrow := range p.passes(sources) {
		if p.takeUntilFit(slices.Clone(sources), mayBorrow) {
			return p.settle(mayBorrow)
		}
		p.giveUp()
	}
	return nil
}

// takeUntilFit merges the queues' candidates as it goes. Most searches need only the first few of thousands.
func (p *preemption) takeUntilFit(sources []source, mayBorrow bool) (hasRoom bool) {
	var open ranking[*source]
	for i := range sources {
		if p.isOpen(&sources[i], mayBorrow) {
			open = append(open, &sources[i])
		}
	}
	heap.Init(&open)
	for len(open) > 0 {
		s := open[0]
		if !p.isOpen(s, mayBorrow) {
			heap.Pop(&open)
			continue
		}
		if ground, isAllowed := p.groundFor(s.rest[0], s.standing, mayBorrow); isAllowed {
			p.take(s.rest[0], ground)
			if p.headFits(mayBorrow) {
				return true
			}
		}
		if rest := p.fromCandidate(s.rest[1:]); rest != nil {
			s.rest = rest
			heap.Fix(&open, 0)
		} else {
			heap.Pop(&open)
		}
	}
	return false
}

// isOpen reports whether a queue can lose any Workload. One that cannot stays so, since a pass only lowers usage.
func (p *preemption) isOpen(s *source, mayBorrow bool) bool {
	if s.standing == neighbour && mayBorrow && !isOn(p.head.Queue.BorrowWithinCohort) {
		return false
	}
	return s.standing == ownQueue || p.borrowsFromHead(s.rest[0].Queue.Quota)
}

func (p *preemption) sources() (sources []source) {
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
		if rest := p.fromCandidate(q.admitted); rest != nil {
			sources = append(sources, source{rest, standing})
		}
	}
	return sources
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
func (p *preemption) passes(sources []source) []bool {
	has := func(wanted standing) bool {
		return slices.ContainsFunc(sources, func(s source) bool { return s.standing == wanted })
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

// groundFor is for a candidate in a queue that is open.
func (p *preemption) groundFor(w *Workload, standing standing, mayBorrow bool) (ground Ground, isAllowed bool) {
	q := p.head.Queue
	isLow := w.Priority < p.head.Priority && (q.MaxPriorityThreshold == nil || w.Priority <= *q.MaxPriorityThreshold)
	switch {
	case standing == ownQueue:
		return InClusterQueue, true
	case standing == outsider:
		return InCohortReclamation, true
	case isOn(q.BorrowWithinCohort) && isLow:
		return InCohortReclaimWhileBorrowing, true
	}
	return InCohortReclamation, !mayBorrow
}
