package scheduler

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// place is where in the scheduler a pod is.
type place uint8

const (
	elsewhere place = iota // with the loop, or bound
	active
	backingOff
	parked
	onHold
	inBinding
	numPlaces
)

type depths [numPlaces]timeline.Gauge

func (d *depths) register(sampler *timeline.Sampler) {
	sampler.Level(record.QueueActive, &d[active])
	sampler.Level(record.QueueBackoff, &d[backingOff])
	sampler.Level(record.QueueUnschedulable, &d[parked])
	sampler.Level(record.QueuePermit, &d[onHold])
	sampler.Level(record.QueueBinding, &d[inBinding])
}

// ticket is a claim on a pod that holds until the pod next moves.
type ticket struct {
	pod    state.PodRef
	number uint32
}

func (s *Scheduler) move(e *entry, to place) ticket {
	now := s.Engine.Now()
	if e.place == parked {
		s.parking.remove(e)
	}
	s.poll.Cancel(&e.timer)
	if e.place != elsewhere {
		s.depths[e.place].Add(now, -1)
	}
	if to != elsewhere {
		s.depths[to].Add(now, 1)
	}
	e.place = to
	e.ticket++
	return ticket{e.Ref, e.ticket}
}

// redeem returns a ticket's pod, or nil if that has moved or gone.
func (s *Scheduler) redeem(t ticket) *entry {
	if e := s.pods.Get(t.pod); e != nil && e.ticket == t.number {
		return e
	}
	return nil
}

// queue holds the pods that are due for a decision.
type queue struct {
	active, backoff pqueue.Queue[ticket]
	arrivals        uint64
}

// takeTurn puts a pod behind the others of its priority.
func (q *queue) takeTurn(e *entry) {
	q.arrivals++
	e.arrival = q.arrivals
}

// urgency is least for the highest priority, and fits in 32 bits.
func (e *entry) urgency() uint64 { return uint64(math.MaxInt32 - int64(e.Priority)) }

// backoffEnd returns when a pod may be tried again. The real queue works in whole
// seconds, and lets a pod go in the second after the one in which its delay ends.
func (s *Scheduler) backoffEnd(failedAt engine.Time, failures int) engine.Time {
	delay := s.backoff.After(failures)
	return failedAt.Add(delay).Truncate(time.Second).Add(time.Second)
}

func (s *Scheduler) enqueue(e *entry) {
	s.joinGroup(e)
	s.Waits.Queue(e.Ref)
	s.queue.takeTurn(e)
	s.activate(e)
}

func (s *Scheduler) activate(e *entry) {
	urgency := e.urgency()
	if s.legacy != nil { // it has no priorities, and a pod that comes back goes last
		urgency = 0
		s.queue.takeTurn(e)
	}
	s.queue.active.Push(pqueue.Key{Major: urgency, Minor: e.arrival}, s.move(e, active))
	s.rouseLoop()
}

// requeue gives a pod that did not fit another try, after what is left of its backoff.
func (s *Scheduler) requeue(e *entry) {
	end := s.backoffEnd(e.failedAt, e.failures)
	if end <= s.Engine.Now() {
		s.activate(e)
		return
	}
	s.queue.backoff.Push(backoffKey(end, e), s.move(e, backingOff))
	s.rouseLoop()
}

// backoffKey orders by the second in which backoff ends, and then as the active queue does.
// Its 128 bits hold 34 of seconds, 32 of urgency and 62 of arrival.
func backoffKey(end engine.Time, e *entry) pqueue.Key {
	second := uint64(end / engine.Time(time.Second))
	return pqueue.Key{Major: second<<30 | e.urgency()>>2, Minor: e.urgency()<<62 | e.arrival}
}

// pop takes the next pod. A loop that would be idle takes one out of backoff early.
func (s *Scheduler) pop() *entry {
	q := &s.queue
	second := uint64(s.Engine.Now() / engine.Time(time.Second))
	for q.backoff.Len() > 0 && q.backoff.Min().Major>>30 <= second {
		if e := s.redeem(q.backoff.Pop()); e != nil {
			s.activate(e)
		}
	}
	for _, from := range []*pqueue.Queue[ticket]{&q.active, &q.backoff} {
		for from.Len() > 0 {
			if e := s.redeem(from.Pop()); e != nil {
				return e
			}
		}
	}
	return nil
}
