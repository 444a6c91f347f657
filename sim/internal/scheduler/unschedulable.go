// Follows the unschedulable pods of pkg/scheduler/backend/queue, v1.37.

package scheduler

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/plugins"
)

const (
	// Every flushInterval, the real queue retries the pods that have been unschedulable for longer than maxUnschedulable.
	maxUnschedulable = 5 * time.Minute
	flushInterval    = 30 * time.Second
)

// unschedulablePods holds the pods that fit nowhere, until an event could help them.
type unschedulablePods struct {
	groups []eventGroup
	flush  *engine.Action[podHandle]
	// skipped holds the pods whose flush came while the cache had not changed since they failed.
	// They would only fail again, so they have no timer until it does change.
	skipped []podHandle

	// anyFits is what anyUnschedulablePodFits found at probedVersion of the cache.
	probedVersion int
	anyFits       bool
}

// eventGroup holds the pods that wait for the same events, so that an event visits only those that it could help.
type eventGroup struct {
	events plugins.Events
	pods   []*podState
}

func (u *unschedulablePods) groupOf(p *podState) *eventGroup {
	for i := range u.groups {
		if u.groups[i].events == p.diagnosis.Wakes {
			return &u.groups[i]
		}
	}
	u.groups = append(u.groups, eventGroup{events: p.diagnosis.Wakes})
	return &u.groups[len(u.groups)-1]
}

func (u *unschedulablePods) add(p *podState) {
	g := u.groupOf(p)
	p.unschedulableIndex = len(g.pods)
	g.pods = append(g.pods, p)
}

func (u *unschedulablePods) remove(p *podState) {
	g := u.groupOf(p)
	last := g.pods[len(g.pods)-1]
	last.unschedulableIndex = p.unschedulableIndex
	g.pods[p.unschedulableIndex] = last
	g.pods = g.pods[:len(g.pods)-1]
}

func (s *Scheduler) startUnschedulablePods() {
	s.unschedulable.flush = engine.NewAction(s.Engine, s.flushUnschedulable, engine.Early, engine.Background)
	s.Engine.KeepAlive(s.anyUnschedulablePodFits)
}

func (s *Scheduler) addUnschedulable(p *podState) {
	s.move(p, inUnschedulablePods)
	s.keepUnschedulable(p, firstFlush(p.failedAt))
}

func (s *Scheduler) keepUnschedulable(p *podState, flush engine.Time) {
	s.unschedulable.add(p)
	s.unschedulable.flush.At(flush, p.handle())
}

// firstFlush returns the time of the first flush that retries a pod.
func firstFlush(failedAt engine.Time) engine.Time {
	return failedAt.Add(maxUnschedulable).Truncate(flushInterval).Add(flushInterval)
}

// nextFlush returns the first flush after a time that would retry a pod, if each one before it had, in vain.
func nextFlush(failedAt, after engine.Time) engine.Time {
	const period = maxUnschedulable + flushInterval
	first := firstFlush(failedAt)
	if after < first {
		return first
	}
	return first.Add(after.Sub(first).Truncate(period)).Add(period)
}

// requeueOn requeues the unschedulable pods that the events could help.
func (s *Scheduler) requeueOn(events plugins.Events) {
	if k := s.cohorts.streak.cohort; k != nil && k.wakes&events != 0 {
		s.interruptStreak()
	}
	s.cycle.inFlightEvents |= events
	for _, c := range s.cohorts.all {
		if c.wakes&events != 0 {
			s.requeueCohort(c)
		}
	}
	for i := range s.unschedulable.groups {
		g := &s.unschedulable.groups[i]
		if g.events&events == 0 {
			continue
		}
		for len(g.pods) > 0 {
			s.requeue(g.pods[len(g.pods)-1])
		}
	}
}

func (s *Scheduler) flushUnschedulable(h podHandle) {
	switch p := s.lookUp(h); {
	case p == nil:
	case p.triedVersion == s.cacheVersion:
		s.unschedulable.skipped = append(s.unschedulable.skipped, h)
	default:
		s.requeue(p)
	}
}

// resumeFlushes gives each skipped pod the flush that would be its next had none been skipped.
func (s *Scheduler) resumeFlushes() {
	u := &s.unschedulable
	for _, h := range u.skipped {
		if p := s.lookUp(h); p != nil {
			u.flush.At(nextFlush(p.failedAt, s.Engine.Now()), h)
		}
	}
	u.skipped = u.skipped[:0]
	s.resumeCohortFlushes()
}

// anyUnschedulablePodFits tries the unschedulable pods against a state that nothing else
// will change. If none fits, the run is over, and each has its final reason.
func (s *Scheduler) anyUnschedulablePodFits() bool {
	u := &s.unschedulable
	if u.probedVersion == s.cacheVersion {
		return u.anyFits
	}
	u.probedVersion = s.cacheVersion
	u.anyFits = false
	for _, c := range s.cohorts.all {
		for first := c.unschedulable.First(); first != nil; first = c.unschedulable.First() {
			s.release(first.Pod)
		}
	}
	for _, g := range u.groups {
		for _, p := range g.pods {
			if s.resolveClaims(p).Message != "" {
				continue
			}
			if diagnosis := s.cache.Probe(p.decider, &p.PodInfo); diagnosis == nil {
				u.anyFits = true
			} else {
				s.explainFailure(p, diagnosis, false)
			}
		}
	}
	return u.anyFits
}
