package cycle

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/scenario"
)

// This file has what both kinds of preemption share. It follows pkg/scheduler/preemption.

// Victim is a Workload that a head evicts.
type Victim struct {
	*Workload
	Ground Ground
}

// Ground is the reason of a Workload's condition Preempted.
type Ground string

// The grounds.
const (
	InClusterQueue                Ground = "InClusterQueue"
	InCohortReclamation           Ground = "InCohortReclamation"
	InCohortReclaimWhileBorrowing Ground = "InCohortReclaimWhileBorrowing"
	InCohortFairSharing           Ground = "InCohortFairSharing"
)

// preemption is one search for victims. Those taken so far are refunded until it ends.
type preemption struct {
	*Scheduler
	head  *Workload
	node  *quota.Node
	usage quota.Usage
	short []quota.Cell
	taken []Victim
}

// victims returns the Workloads whose eviction makes a usage fit, or nil if none would do. It changes nothing.
func (s *Scheduler) victims(head *Workload, usage quota.Usage, short []quota.Cell) []Victim {
	p := preemption{Scheduler: s, head: head, node: head.Queue.Quota, usage: usage, short: short}
	if s.strategies != nil {
		return p.fair()
	}
	return p.classic()
}

func isOn(policy scenario.Victims) bool { return policy != scenario.NoVictims && policy != "" }

// fromCandidate cuts some of a queue's admitted Workloads so that they begin with a candidate, or returns nil.
// That is one that uses what is short, and that the head's policy for that queue allows.
func (p *preemption) fromCandidate(admitted []*Workload) []*Workload {
	head := p.head
	for i, w := range admitted {
		policy := head.Queue.Reclaim
		if w.Queue == head.Queue {
			policy = head.Queue.PreemptWithin
		}
		isNewerEqual := policy == scenario.LowerOrNewerEqualPriority && w.Priority == head.Priority && w.Since > head.Since
		switch {
		case !isOn(policy):
			return nil
		case policy == scenario.AnyPriority || w.Priority < head.Priority || isNewerEqual:
			if w.usesAny(p.short) {
				return admitted[i:]
			}
		case !w.IsEvicted && (w.Priority > head.Priority || policy == scenario.LowerPriority):
			return nil // None of the rest has a lower priority than this one.
		}
	}
	return nil
}

// evictionOrder puts first those already evicted, and then other queues'.
func (p *preemption) evictionOrder(a, b *Workload) int {
	return cmp.Or(
		trueFirst(a.IsEvicted, b.IsEvicted), trueFirst(a.Queue != p.head.Queue, b.Queue != p.head.Queue), evictionOrderInQueue(a, b),
	)
}

// evictionOrderInQueue puts first those already evicted, then the lowest priority, and the latest admitted.
func evictionOrderInQueue(a, b *Workload) int {
	return cmp.Or(
		trueFirst(a.IsEvicted, b.IsEvicted), cmp.Compare(a.Priority, b.Priority), cmp.Compare(b.Admitted, a.Admitted), cmp.Compare(a.UID, b.UID),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (p *preemption) take(w *Workload, ground Ground) {
	w.Queue.Quota.Refund(w.Usage)
	p.taken = append(p.taken, Victim{w, ground})
}

func (p *preemption) headFits(mayBorrow bool) bool {
	return p.node.Fits(p.usage) && (mayBorrow || p.node.Covers(p.usage))
}

// settle ends a search that has made room. Going back from the last victim but one, it spares each that is not needed.
func (p *preemption) settle(mayBorrow bool) []Victim {
	for i := len(p.taken) - 2; i >= 0; i-- {
		recharge(p.taken[i : i+1])
		if p.headFits(mayBorrow) {
			p.taken = slices.Delete(p.taken, i, i+1)
		} else {
			refund(p.taken[i : i+1])
		}
	}
	recharge(p.taken)
	return p.taken
}

// giveUp ends a search that has not made room.
func (p *preemption) giveUp() {
	recharge(p.taken)
	p.taken = nil
}

func refund(victims []Victim) {
	for _, v := range victims {
		v.Queue.Quota.Refund(v.Usage)
	}
}

func recharge(victims []Victim) {
	for _, v := range victims {
		v.Queue.Quota.Charge(v.Usage)
	}
}
