package cycle

import (
	"slices"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/scenario"
)

// Outcome is what a cycle did with a head.
type Outcome uint8

// The outcomes.
const (
	// Stays means that the head was not admitted, and will be tried again in the next cycle.
	Stays Outcome = iota
	// Parked means that it waits for a wake.
	Parked
	Admitted
)

// Attempt is one head's part in a cycle.
type Attempt struct {
	*Workload
	Outcome Outcome
	// Evicts lists the victims that no earlier cycle has evicted.
	Evicts []Victim
	// Reason and Message are for a head that was not admitted.
	Reason  Reason
	Message Message

	assignment assignment
	victims    []Victim
}

// round is what one cycle has promised to heads that it has not admitted.
type round struct {
	reservations []reservation
	victims      []Victim
}

type reservation struct {
	queue *quota.Node
	usage quota.Usage
}

// Cycle tries some heads, at most one of each queue, and returns what became of them in the order of their turns.
// Those admitted hold their quota from now, and victims are marked as evicted, but keep theirs until they are removed.
func (s *Scheduler) Cycle(heads []*Workload, now engine.Time) []*Attempt {
	s.cycles++
	attempts := make([]*Attempt, len(heads))
	for i, w := range heads {
		a := &Attempt{Workload: w}
		a.assignment, a.victims = s.nominate(w)
		a.Reason, a.Message = a.assignment.why, a.assignment.message
		w.scan = scan{next: a.assignment.next, cycle: s.cycles, generation: w.Queue.generation}
		attempts[i] = a
	}
	var r round
	turns := make([]*Attempt, 0, len(heads))
	for a := range s.inOrder(attempts) {
		s.decide(a, &r, now)
		if a.Outcome != Admitted {
			a.shape.why = a.Reason
		}
		turns = append(turns, a)
	}
	for _, reserved := range r.reservations {
		reserved.queue.Refund(reserved.usage)
	}
	return turns
}

func (s *Scheduler) decide(a *Attempt, r *round, now engine.Time) {
	q, chosen := a.Queue, &a.assignment
	if chosen.grade != fits && len(a.victims) == 0 {
		// A queue that can always take its quota back need not guard it.
		if chosen.grade != noFit && q.Reclaim != scenario.AnyPriority {
			r.reserve(q.Quota, reservable(q.Quota, chosen))
		}
		if q.Order != scenario.Strict && chosen.next == nil {
			a.Outcome = Parked
			q.park(a.shape)
		}
		return
	}
	if slices.ContainsFunc(a.victims, r.isVictim) {
		a.Reason.Obstacle = Outranked
		a.Message = Message(0).with(int64(Preempting))
		return
	}
	if missing, lacks := r.missing(a); lacks {
		a.Reason = s.reason(Outranked, missing, q.Quota.Available(missing.Cell))
		if chosen.grade == fits && len(chosen.short) > 0 {
			a.Reason.Obstacle = Masked
		}
		a.Message = Message(0).with(int64(Outranked))
		return
	}
	if chosen.grade != fits {
		r.preempt(a)
		return
	}
	a.Outcome = Admitted
	a.SetAdmitted(now)
	q.pull(a.Workload)
	q.hold(a.Workload, chosen.usage, chosen.pods)
}

// reservable caps a blocked head's usage at its queue's unused quota, or if it would borrow, at its limit.
func reservable(queue *quota.Node, chosen *assignment) quota.Usage {
	usage := slices.Clone(chosen.usage)
	for i, amount := range usage {
		room := queue.Unused(amount.Cell)
		if chosen.level > 0 {
			room = queue.BelowLimit(amount.Cell)
		}
		usage[i].Value = max(0, min(amount.Value, room))
	}
	return usage
}

func (r *round) reserve(queue *quota.Node, usage quota.Usage) {
	queue.Charge(usage)
	r.reservations = append(r.reservations, reservation{queue, usage})
}

func (r *round) isVictim(v Victim) bool {
	return slices.ContainsFunc(r.victims, func(other Victim) bool { return other.Workload == v.Workload })
}

// missing finds what a head would lack, even with its victims and those of the heads before it gone.
func (r *round) missing(a *Attempt) (amount quota.Amount, found bool) {
	gone := slices.Concat(r.victims, a.victims)
	refund(gone)
	defer recharge(gone)
	for _, amount := range a.assignment.usage {
		if amount.Value > a.Queue.Quota.Available(amount.Cell) {
			return amount, true
		}
	}
	return quota.Amount{}, false
}

// preempt evicts a head's victims. The head holds no room beyond this cycle, and must win a later one.
func (r *round) preempt(a *Attempt) {
	r.reserve(a.Queue.Quota, a.assignment.usage)
	r.victims = append(r.victims, a.victims...)
	for _, v := range a.victims {
		if !v.IsEvicted {
			v.MarkEvicted()
			v.Queue.generation++
			a.Evicts = append(a.Evicts, v)
		}
	}
	a.Reason.Obstacle = Preempting
	a.Message = a.Message.with(int64(len(a.victims)))
	a.scan = scan{}
	if a.Queue.Order != scenario.Strict {
		a.Queue.preemptor = a.Workload
	}
}
