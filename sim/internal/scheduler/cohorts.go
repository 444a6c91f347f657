// Cohorts are ksim's own, and change no result.
//
// In a full cluster each pod that leaves wakes all that wait, and nearly all of those fail as they did before.
// Once pods have reached the longest backoff, they also keep their order: that of their last failure. So such pods
// are kept in cohorts, which move between the queue's three parts in whole stretches. streak.go fails those together.
// Anything that happens to one pod alone first takes it out of its cohort, with release.

package scheduler

import (
	"math/bits"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/scheduler/cohort"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/scenario"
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

// kind is all that bears on a pod's next failure, and all that the last one left.
type kind struct {
	class *cluster.Class
	// gangSize is 0 unless the holdup depended on it.
	gangSize int
	standing waits.Standing
	holdup   holdup
	// A pod's class names its profile, and so its Decider.
	diagnosis *decide.Diagnosis
}

func (k *kind) equals(other *kind) bool {
	return k.class == other.class && k.gangSize == other.gangSize && k.standing == other.standing &&
		k.holdup == other.holdup && k.diagnosis.Same(other.diagnosis)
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

// hasLongestBackoff reports whether a pod has failed so often that its backoff grows no more.
func (s *Scheduler) hasLongestBackoff(p *podState) bool {
	return p.failures > 0 && s.backoff.After(p.failures) == s.backoff.Max
}

// isOneOfMany reports whether the failure in hand had nothing to do with which pod of its kind it befell.
func (s *Scheduler) isOneOfMany(p *podState) bool {
	c := &s.cycle
	switch {
	case !s.hasLongestBackoff(p), c.refused, s.isExplained(p):
		return false
	// These plugins are told of each pod's age.
	case s.queue.ranker != nil, s.preemptor.protectionEnded != nil:
		return false
	case p.Nominated != cluster.NoNode, c.preemption.Node != cluster.NoNode, p.preemptionStreak.EverTried():
		return false
	// The ledger has later pods wait for whichever of their set was tried last.
	case p.Set != 0 && s.owners[p.Set] == scenario.KindStatefulSet:
		return false
	}
	// Another pod's decision can change a shared claim.
	hasSharedClaim := slices.ContainsFunc(p.Claims, func(claim cluster.Claim) bool { return claim.Key != "" })
	return !hasSharedClaim && p.decider.FailsAsItsClass(&p.Pod)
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
	k := kind{class: p.Class, standing: standing, holdup: s.cycle.holdup, diagnosis: p.diagnosis}
	if s.analyst.usedGangSize && p.group != nil {
		k.gangSize = len(p.group.members)
	}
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

func (c *podCohort) kindsInUse() cohort.Kinds {
	kinds := c.active.Kinds() | c.backoff.Kinds() | c.unschedulable.Kinds()
	for _, g := range c.timedOut {
		kinds |= g.backingOff.Kinds()
	}
	return kinds
}

func (c *podCohort) findKind(k *kind) cohort.Kinds {
	for i := range c.kinds {
		if c.kinds[i].equals(k) {
			c.kinds[i].diagnosis = k.diagnosis // The next pod is likely to share this one, which spares comparing them.
			return 1 << i
		}
	}
	return 0
}

// addKind returns 0 if every bit is in use.
func (c *podCohort) addKind(k kind) cohort.Kinds {
	free := ^c.kindsInUse()
	if free == 0 {
		return 0
	}
	i := bits.TrailingZeros64(uint64(free))
	if i == len(c.kinds) {
		c.kinds = append(c.kinds, kind{})
	}
	c.kinds[i] = k
	c.known.kinds &^= 1 << i
	return 1 << i
}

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

// leaveCohort brings a pod up to date, and returns the list that it was in. No queue holds it then.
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
