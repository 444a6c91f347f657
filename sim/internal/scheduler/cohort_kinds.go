package scheduler

import (
	"math/bits"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/scheduler/cohort"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/scenario"
)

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
	// One of its claims, or its gang, has changed during the decision.
	case c.inFlightEvents == decide.AnyEvent, s.analyst.usedGangSize != 0 && s.analyst.usedGangSize != len(p.group.members):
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
