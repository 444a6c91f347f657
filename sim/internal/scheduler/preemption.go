// Follows pkg/scheduler/framework/preemption/executor.go, v1.37.

package scheduler

import (
	"errors"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// preemptor evicts victims beside the loop. Each costs two of its tokens: a patch that marks the pod, and its deletion.
type preemptor struct {
	mark, evict *apiserver.Call[eviction]
	// protectionEnded is nil unless a plugin steers preemption.
	protectionEnded *engine.Action[podHandle]
}

type eviction struct{ victim, preemptor state.PodRef }

func (s *Scheduler) startPreemptor() {
	s.preemptor.mark = apiserver.NewCall(s.API, apiserver.Route[eviction]{
		Name: "mark victim",
		Op:   patchPod,
		Done: func(ev eviction, err error) {
			if err != nil {
				s.finishEviction(ev, err)
			} else {
				s.preemptor.evict.Send(s.client, ev)
			}
		},
	})
	s.preemptor.evict = apiserver.NewCall(s.API, apiserver.Route[eviction]{
		Name: "delete victim",
		Op:   apiserver.Op{Verb: apiserver.Delete, Resource: apiserver.Pods},
		Serve: func(store *apiserver.Store, ev eviction) error {
			return store.DeletePod(ev.victim, record.ReasonPreempted)
		},
		Done: s.finishEviction,
	})
}

// preempt carries out the preemption in hand. If none was found, the pod loses its nomination.
func (s *Scheduler) preempt(p *podState) {
	node := s.cycle.preemption.Node
	if node != p.Nominated {
		s.nominate(p, node)
	}
	if len(s.cycle.victims) == 0 {
		return
	}
	if s.mayHaveLostItsRoom(p) {
		s.retries.lastingChange.Tried(&p.preemptionStreak)
	}
	p.preemptedAt = s.Engine.Now()

	for _, other := range slices.Clone(s.cache.NominatedPods(node)) {
		if other.Priority < p.Priority {
			s.nominate(s.pods.Get(other.Ref), cluster.NoNode)
			s.asyncPatch.Send(s.client, struct{}{})
		}
	}
	for _, ref := range s.cycle.victims {
		switch victim := s.pods.Get(ref); {
		case victim == nil || victim.Node != node: // it left during the decision
		case victim.location == waitingOnPermit || s.volumes.poll.Pending(victim.volumePoll):
			s.handleBindingError(victim, preemptedWhileWaiting)
		case victim.Terminating || victim.Preempted:
			victim.Preempted = true
		default:
			victim.Preempted = true
			s.preemptor.mark.Send(s.client, eviction{victim: ref, preemptor: p.Ref})
		}
	}
}

// preemptsInVain reports whether a pod must stop preempting until the cluster changes, so that a run with no until can end.
// Its victims' successors set timers, which can make the run look driven for ever, so there is an outer limit too.
func (s *Scheduler) preemptsInVain(p *podState) bool {
	const outerLimit = 200
	changes := s.retries.lastingChange
	return changes.Stalled(p.preemptionStreak, maxRepeats) || !s.CutOff && changes.Repeated(p.preemptionStreak, outerLimit)
}

// mayHaveLostItsRoom reports whether a preemption may only win back what the pod has had before. That is so if it or
// its gang has had to give up a node, or if a victim got its node since the pod last preempted.
// Only such preemptions can repeat for ever.
func (s *Scheduler) mayHaveLostItsRoom(p *podState) bool {
	if p.retryStreak.EverTried() || p.group != nil && p.group.timeouts > 0 {
		return true
	}
	return p.preemptedAt > 0 && slices.ContainsFunc(s.cycle.victims, func(ref state.PodRef) bool {
		victim := s.pods.Get(ref)
		return victim != nil && victim.Started > p.preemptedAt
	})
}

// nominate moves the room that is kept for a pod, which frees it for others where it was.
func (s *Scheduler) nominate(p *podState, node cluster.NodeID) {
	was := p.Nominated
	if node != cluster.NoNode {
		s.release(p)
		s.circumstancesChanged()
	}
	s.cache.Nominate(&p.PodInfo, node)
	if was != cluster.NoNode {
		s.cacheChanged()
		s.requeueOn(plugins.PodRemoved)
	}
}

// finishEviction has the preemptor try again if a victim could not be deleted.
func (s *Scheduler) finishEviction(ev eviction, err error) {
	if !errors.Is(err, apiserver.ErrUnavailable) {
		return
	}
	if victim := s.pods.Get(ev.victim); victim != nil {
		victim.Preempted = false
	}
	p := s.pods.Get(ev.preemptor)
	if p == nil {
		return
	}
	s.release(p)
	switch {
	case p.location == inUnschedulablePods:
		due := max(s.Engine.Now(), s.backoffEnd(p.failedAt, p.failures))
		s.retries.timer.At(due, s.move(p, inBackoff))
	case p == s.cycle.pod:
		s.cycle.inFlightEvents |= plugins.PodRemoved
	}
}
