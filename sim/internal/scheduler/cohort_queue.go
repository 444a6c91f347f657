// This file does for a cohort what queue.go and unschedulable.go do for one pod.

package scheduler

import (
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/scheduler/cohort"
)

// shift moves the first n pods of one of a cohort's lists to another.
func (s *Scheduler) shift(c *podCohort, n int, from, to location) {
	if n == 0 {
		return
	}
	front := c.list(from).Cut(n)
	c.list(to).Merge(&front)
	s.countMoves(n, from, to)
}

func (s *Scheduler) countMoves(pods int, from, to location) {
	s.queue.depths[from].Add(s.Engine.Now(), -float64(pods))
	s.queue.depths[to].Add(s.Engine.Now(), float64(pods))
}

func (s *Scheduler) longestBackoffEnd(f cohort.Failure) engine.Time {
	return endOfBackoff(f.At, s.backoff.Max)
}

// countDue counts the pods of a list whose backoff is over.
func (s *Scheduler) countDue(list *memberList) int {
	now := s.Engine.Now()
	return list.CountWhile(func(f cohort.Failure) bool { return s.longestBackoffEnd(f) <= now })
}

// requeueCohort is requeue for each of a cohort's unschedulable pods.
func (s *Scheduler) requeueCohort(c *podCohort) {
	if c.unschedulable.Len() == 0 {
		return
	}
	s.interruptStreak()
	s.shift(c, s.countDue(&c.unschedulable), inUnschedulablePods, inActiveQ)
	s.shift(c, c.unschedulable.Len(), inUnschedulablePods, inBackoff)
	s.wakeLoop()
}

// needFlush sets a cohort's timer, unless an earlier one will.
func (s *Scheduler) needFlush(c *podCohort, at engine.Time) {
	if !c.hasFlushTimer && !c.isFlushSkipped {
		c.hasFlushTimer = true
		s.cohorts.flush.At(at, c)
	}
}

// flushCohort goes by the pod that has been unschedulable for longest. A flush seldom retries a pod,
// and may then change their order, so it leaves that to each pod's own timer.
func (s *Scheduler) flushCohort(c *podCohort) {
	s.interruptStreak()
	now := s.Engine.Now()
	c.hasFlushTimer = false
	switch first := c.unschedulable.First(); {
	case first == nil:
	case firstFlush(first.Last.At) > now:
		s.needFlush(c, firstFlush(first.Last.At))
	case first.Last.Version == s.cacheVersion:
		c.isFlushSkipped = true
	default:
		for ; first != nil; first = c.unschedulable.First() {
			p := first.Pod
			s.leaveCohort(p)
			s.keepUnschedulable(p, nextFlush(p.failedAt, now-1)) // The flush of this instant is still to come.
		}
	}
}

func (s *Scheduler) resumeCohortFlushes() {
	for _, c := range s.cohorts.all {
		if c.isFlushSkipped {
			c.isFlushSkipped = false
			s.needFlush(c, s.Engine.Now().Truncate(flushInterval).Add(flushInterval))
		}
	}
}
