// Cohorts are ksim's own, and change no result.
//
// In a full cluster each pod that leaves wakes all that wait, and nearly all of those fail as they did before.
// Once pods have reached the longest backoff, they also keep their order: that of their last failure. So such pods
// are kept in cohorts, which move between the queue's three parts in whole stretches. streak.go fails those together.
// Anything that happens to one pod alone first takes it out of its cohort, with release.

package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/scheduler/cohort"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
)

type (
	member     = cohort.Member[*podState]
	memberList = cohort.List[*podState]
)

type cohorts struct {
	all   []*podCohort
	spare []*member
	flush *engine.Action[*podCohort]
	// circumstances rises with each change after which a pod might not fail as it did before.
	circumstances int
	streak        streak
}

// podCohort holds pods of one priority that wait for the same events.
type podCohort struct {
	priority int32
	wakes    plugins.Events
	// Each list is in the order of arrival. The pods in backoff failed before the unschedulable ones.
	active, backoff, unschedulable memberList
	// timedOut lists the gangs that have more of its pods. See permit_timeout.go.
	timedOut []*permitGroup

	// kinds is indexed by the bits of cohort.Kinds.
	kinds []kind
	known knownFailures

	// One timer serves the flushes of all. isFlushSkipped is as unschedulablePods.skipped.
	hasFlushTimer, isFlushSkipped bool
}

func (s *Scheduler) startCohorts() {
	s.cohorts.flush = engine.NewAction(s.Engine, s.flushCohort, engine.Early, engine.Background)
	s.cohorts.streak.end = engine.NewAction(s.Engine, s.finishStreak, engine.Last)
	s.Waits.SetRetrier(s)
}

// ReportRetries implements waits.Retrier.
func (s *Scheduler) ReportRetries(pod state.PodRef) { s.release(s.pods.Get(pod)) }

// BlameChanged implements waits.Retrier.
func (s *Scheduler) BlameChanged() { s.circumstancesChanged() }

func (s *Scheduler) circumstancesChanged() {
	s.interruptStreak()
	s.cohorts.circumstances++
}

// joinCohort takes in a pod that has just failed, if it can. A message that is new may never come again, so it starts no kind.
func (s *Scheduler) joinCohort(p *podState, isNewMessage bool) (joined bool) {
	if !s.isOneOfMany(p) {
		return false
	}
	standing, mayDefer := s.Waits.StandingOf(p.Ref)
	c := s.cohortOf(p)
	isWoken := s.cycle.inFlightEvents&c.wakes != 0
	if !mayDefer || isWoken && c.unschedulable.Len() > 0 {
		return false
	}
	k := kind{class: p.Class, gangSize: s.analyst.usedGangSize, standing: standing, holdup: s.cycle.holdup, diagnosis: p.diagnosis}
	bit := c.findKind(&k)
	if bit == 0 && !isNewMessage {
		bit = c.addKind(k)
	}
	if bit == 0 {
		return false
	}
	s.learnFailure(c, bit)

	s.move(p, inUnschedulablePods)
	s.Waits.DeferRetries(p.Ref)
	p.cohort = c
	p.member = s.cohorts.newMember()
	p.member.Pod = p
	p.member.Kind = bit
	p.member.Last = cohort.Failure{At: p.failedAt, Arrival: p.arrival, Version: p.triedVersion}
	p.member.Serial = 0
	if p.group != nil {
		p.member.Serial = p.group.serial<<32 + uint64(p.indexInGroup)
		p.group.inCohorts++
	}
	c.unschedulable.Push(p.member)
	if isWoken {
		s.requeueCohort(c)
	} else {
		s.needFlush(c, firstFlush(p.failedAt))
	}
	return true
}

func (s *Scheduler) cohortOf(p *podState) *podCohort {
	for _, c := range s.cohorts.all {
		if c.priority == p.Priority && c.wakes == p.diagnosis.Wakes {
			return c
		}
	}
	c := &podCohort{priority: p.Priority, wakes: p.diagnosis.Wakes}
	s.cohorts.all = append(slices.DeleteFunc(s.cohorts.all, (*podCohort).isEmpty), c)
	return c
}

func (c *podCohort) isEmpty() bool { return c.kindsInUse() == 0 }

func (cs *cohorts) newMember() *member {
	n := len(cs.spare)
	if n == 0 {
		return new(member)
	}
	m := cs.spare[n-1]
	cs.spare = cs.spare[:n-1]
	return m
}

// list returns the pods that are in one location.
func (c *podCohort) list(in location) *memberList {
	switch in {
	case inActiveQ:
		return &c.active
	case inBackoff:
		return &c.backoff
	}
	return &c.unschedulable
}

// locate says where a pod of a cohort is, and which list holds it.
func locate(p *podState) (location, *memberList) {
	switch c, root := p.cohort, p.member.Root(); {
	case c.active.HasRoot(root):
		return inActiveQ, &c.active
	case c.backoff.HasRoot(root):
		return inBackoff, &c.backoff
	case c.unschedulable.HasRoot(root):
		return inUnschedulablePods, &c.unschedulable
	}
	return inBackoff, &p.group.backingOff
}

// leaveCohort takes a pod out, brings it up to date, and returns the list that it was in. No queue holds it then.
func (s *Scheduler) leaveCohort(p *podState) *memberList {
	m := p.member
	from, list := locate(p)
	list.Remove(m)
	p.cohort = nil
	p.member = nil
	p.location = from
	p.failures += m.Retries.Count
	p.failedAt = m.Last.At
	p.arrival = m.Last.Arrival
	p.triedVersion = m.Last.Version
	if p.group != nil {
		p.group.inCohorts--
	}
	s.Waits.Retried(p.Ref, m.Retries.Count, m.Retries.Time)
	s.cohorts.spare = append(s.cohorts.spare, m)
	return list
}

// release puts a pod where it would be if there were no cohorts.
func (s *Scheduler) release(p *podState) {
	s.interruptStreak()
	if p.member == nil {
		return
	}
	c := p.cohort
	switch s.leaveCohort(p) {
	case &c.active:
		s.queue.activeQ.Push(activeKey(p.Priority, p.arrival), p.handle())
	case &c.backoff:
		s.queue.backoffQ.Push(backoffKey(s.backoffEnd(p.failedAt, p.failures), p.Priority, p.arrival), p.handle())
	case &c.unschedulable:
		s.keepUnschedulable(p, nextFlush(p.failedAt, s.Engine.Now()))
	default:
		s.permits.memberDue.At(p.group.backoffEnd, p.handle())
	}
}

// releaseMembers must come before a change to what a group's members have in common.
func (s *Scheduler) releaseMembers(g *permitGroup) {
	for i := 0; g.inCohorts > 0; i++ {
		s.release(g.members[i])
	}
}
