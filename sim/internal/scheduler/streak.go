// A streak is a stretch of attempts on the pods of a cohort, each of which is known to fail as it did before.
// It costs one event, however long it is. Whatever could bear on it calls interruptStreak first, which works out
// how far the loop has got, and leaves the scheduler as if it had played each attempt.

package scheduler

import (
	"math/bits"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/scheduler/cohort"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/record"
)

// knownFailures is the kinds of which a pod has failed under the present circumstances, so that all others would.
type knownFailures struct {
	kinds         cohort.Kinds
	circumstances int
	cost          attemptCost
}

// attemptCost is what a failed attempt uses up.
type attemptCost struct {
	time time.Duration
	// searchesForVictims is set if it takes a random draw.
	searchesForVictims bool
}

type streak struct {
	// cohort is nil between streaks.
	cohort   *podCohort
	from     location
	attempts int
	began    engine.Time
	cost     attemptCost
	version  int // of the cache

	end      *engine.Action[struct{}]
	endEvent engine.Event
}

// learnFailure notes that the failure in hand has left its pod as one of a kind.
func (s *Scheduler) learnFailure(c *podCohort, kind cohort.Kinds) {
	now := s.cohorts.circumstances
	if s.cycle.circumstances != now {
		return
	}
	cost := attemptCost{s.Engine.Now().Sub(s.cycle.beganAt), s.cycle.preemption.Examined > 0}
	if c.known.circumstances != now || c.known.cost != cost {
		c.known = knownFailures{circumstances: now, cost: cost}
	}
	c.known.kinds |= kind
}

// beginStreak tries the pods at the front of a cohort's list, as long as they come before the key of any other pod.
// It reports false if the first has to be tried in earnest.
func (s *Scheduler) beginStreak(c *podCohort, from location, rival pqueue.Key) bool {
	if c.known.circumstances != s.cohorts.circumstances {
		return false
	}
	list := c.list(from)
	attempts := list.CountWhileOf(c.known.kinds)
	if attempts > 0 && rival != noRival {
		attempts = min(attempts, list.CountWhile(func(f cohort.Failure) bool { return s.keyOf(c, from, f).Before(rival) }))
	}
	if attempts == 0 {
		return false
	}
	// A pod whose backoff ends may go ahead of the rest, so the streak has no pop from then on.
	now, step := s.Engine.Now(), c.known.cost.time
	if step > 0 {
		attempts = min(attempts, int((s.nextBackoffEnd().Sub(now)-1)/step)+1)
	}

	k := &s.cohorts.streak
	k.cohort = c
	k.from = from
	k.attempts = attempts
	k.began = now
	k.cost = c.known.cost
	k.version = s.cacheVersion
	k.endEvent = k.end.After(time.Duration(attempts)*step, struct{}{})
	s.cycle.pod = nil
	s.queue.depths[from].Add(now, -1) // One pod at a time is in no queue.
	s.Waits.LoopWaitsFor(record.CauseSchedulerCPU)
	s.needFlush(c, firstFlush(now))
	return true
}

// failedBefore counts the streak's attempts that end before an instant. One that ends in it does so after all else.
func (k *streak) failedBefore(at engine.Time) int {
	if at == k.began {
		return 0
	}
	return int((at.Sub(k.began) - 1) / k.cost.time)
}

// timeUnschedulable adds up, in nanoseconds, how long the first so many pods have been unschedulable again.
func (k *streak) timeUnschedulable(failed int, at engine.Time) float64 {
	ofLast := at.Sub(k.began) - time.Duration(failed)*k.cost.time
	stepsAhead := failed * (failed - 1) / 2
	return float64(float64(failed)*float64(ofLast)) + float64(float64(stepsAhead)*float64(k.cost.time))
}

// depthArea is the Area of a location's depth, with what a streak has moved so far.
func (s *Scheduler) depthArea(of location, at engine.Time) float64 {
	area := s.queue.depths[of].Area(at)
	switch k := &s.cohorts.streak; {
	case k.cohort == nil:
	case of == k.from:
		area -= k.timeUnschedulable(k.failedBefore(at), at)
	case of == inUnschedulablePods:
		area += k.timeUnschedulable(k.failedBefore(at), at)
	}
	return area
}

// endStreak carries out its first so many failures, and puts the pod in hand back.
func (s *Scheduler) endStreak(failed int) {
	k, now := &s.cohorts.streak, s.Engine.Now()
	c := k.cohort
	k.cohort = nil

	pods := c.list(k.from).Cut(failed)
	pods.FailAll(cohort.Failure{At: k.began.Add(k.cost.time), Arrival: s.queue.arrivals + 1, Version: k.version}, k.cost.time)
	c.unschedulable.Append(&pods)
	s.queue.arrivals += uint64(failed)

	area := k.timeUnschedulable(failed, now)
	s.queue.depths[k.from].AddPast(now, float64(1-failed), -area)
	s.queue.depths[inUnschedulablePods].AddPast(now, float64(failed), area)
	if k.cost.searchesForVictims {
		s.cache.SkipSearches(failed)
	}
}

func (s *Scheduler) finishStreak(struct{}) {
	s.endStreak(s.cohorts.streak.attempts)
	s.scheduleOne()
}

// interruptStreak reads nothing of the cache, so it may also come just after a change to that.
func (s *Scheduler) interruptStreak() {
	if s.cohorts.streak.cohort != nil {
		s.resumeAttempt()
	}
}

// resumeAttempt ends a streak with the decision that the loop would have in hand.
func (s *Scheduler) resumeAttempt() {
	k := &s.cohorts.streak
	c := k.cohort
	failed := k.failedBefore(s.Engine.Now())
	k.end.Cancel(&k.endEvent)
	s.endStreak(failed)

	first := c.list(k.from).First()
	p, kind := first.Pod, &c.kinds[bits.TrailingZeros64(uint64(first.Kind))]
	h := s.move(p, notQueued)
	p.triedVersion = k.version

	cycle := &s.cycle
	cycle.pod = p
	cycle.beganAt = k.began.Add(time.Duration(failed) * k.cost.time)
	cycle.decision = decide.Decision{Node: cluster.NoNode, Diagnosis: kind.diagnosis}
	cycle.refused = false
	cycle.holdup = kind.holdup
	s.analyst.usedGangSize = kind.gangSize
	cycle.preemption = decide.Preemption{Node: cluster.NoNode}
	cycle.victims = cycle.victims[:0]
	cycle.inFlightEvents = 0
	cycle.circumstances = -1 // Nothing is to be learnt from it.
	if k.cost.searchesForVictims {
		s.cache.SkipSearches(1)
	}
	s.Waits.RetryingSince(p.Ref, cycle.beganAt)
	cycle.failedAgain.At(cycle.beganAt.Add(k.cost.time), h)
}
