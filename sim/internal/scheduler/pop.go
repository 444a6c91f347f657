// Follows Pop and flushBackoffQCompleted in pkg/scheduler/backend/queue, v1.37.

package scheduler

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/scheduler/cohort"
)

// noRival comes after the key of every pod.
var noRival = pqueue.Key{Major: math.MaxUint64, Minor: math.MaxUint64}

// pop takes the next pod, if there is one, or else begins a streak. A loop that would be idle takes from backoffQ early.
func (s *Scheduler) pop() (p *podState, isStreak bool) {
	q := &s.queue
	s.activateDue()
	p, isStreak = s.popFrom(inActiveQ, &q.activeQ)
	if p != nil || isStreak {
		return p, isStreak
	}
	return s.popFrom(inBackoff, &q.backoffQ)
}

// activateDue moves the pods whose backoff is over to activeQ.
func (s *Scheduler) activateDue() {
	q := &s.queue
	for q.backoffQ.Len() > 0 && backoffEndOf(q.backoffQ.First().Key) <= s.Engine.Now() {
		if p := s.lookUp(q.backoffQ.Pop()); p != nil {
			s.activate(p)
		}
	}
	for _, c := range s.cohorts.all {
		if first := c.backoff.First(); first != nil && s.longestBackoffEnd(first.Last) <= s.Engine.Now() {
			s.shift(c, s.countDue(&c.backoff), inBackoff, inActiveQ)
		}
	}
}

func backoffEndOf(key pqueue.Key) engine.Time {
	return engine.Time(key.Major>>backoffSecondShift) * engine.Time(time.Second)
}

// nextBackoffEnd returns the first time at which activateDue may find a pod.
func (s *Scheduler) nextBackoffEnd() engine.Time {
	next := engine.Forever
	if s.queue.backoffQ.Len() > 0 {
		next = backoffEndOf(s.queue.backoffQ.First().Key)
	}
	for _, c := range s.cohorts.all {
		if first := c.backoff.First(); first != nil {
			next = min(next, s.longestBackoffEnd(first.Last))
		}
	}
	return next
}

// popFrom chooses among the pods of one location: those that wait alone, and those of each cohort.
func (s *Scheduler) popFrom(from location, alone *pqueue.Queue[podHandle]) (p *podState, isStreak bool) {
	best, rival := noRival, noRival
	for p == nil && alone.Len() > 0 {
		first := alone.First()
		p = s.lookUp(first.Item)
		if p != nil {
			best = first.Key
		} else {
			alone.Pop()
		}
	}
	var leading *member
	for _, c := range s.cohorts.all {
		first := c.list(from).First()
		if first == nil {
			continue
		}
		switch key := s.keyOf(c, from, first.Last); {
		case key.Before(best):
			leading = first
			rival, best = best, key
		case key.Before(rival):
			rival = key
		}
	}
	switch {
	case leading != nil && s.beginStreak(leading.Pod.cohort, from, rival):
		return nil, true
	case leading != nil:
		return leading.Pod, false
	case p != nil:
		alone.Pop()
	}
	return p, false
}

// keyOf returns the key that a pod of a cohort would have in activeQ or backoffQ.
func (s *Scheduler) keyOf(c *podCohort, in location, last cohort.Failure) pqueue.Key {
	if in == inActiveQ {
		return activeKey(c.priority, last.Arrival)
	}
	return backoffKey(s.longestBackoffEnd(last), c.priority, last.Arrival)
}
