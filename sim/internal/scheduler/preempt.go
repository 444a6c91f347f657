package scheduler

import (
	"errors"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

const preemptedWhileWaiting setback = "preempted before it was bound"

// preemptor evicts victims beside the loop, with two of its tokens each: a patch that marks the pod, and its deletion.
type preemptor struct {
	mark, evict *apiserver.Call[eviction]
}

type eviction struct{ victim, preemptor state.PodRef }

func (s *Scheduler) startPreemptor() {
	s.mark = apiserver.NewCall(s.API, apiserver.Route[eviction]{
		Name: "mark victim", Op: patchPod,
		Done: func(ev eviction, err error) {
			if err != nil {
				s.evicted(ev, err)
			} else {
				s.evict.Send(s.client, ev)
			}
		},
	})
	s.evict = apiserver.NewCall(s.API, apiserver.Route[eviction]{
		Name: "delete victim", Op: apiserver.Op{Verb: apiserver.Delete, Resource: apiserver.Pods},
		Serve: func(store *apiserver.Store, ev eviction) error {
			return store.DeletePod(ev.victim, record.ReasonPreempted)
		},
		Done: s.evicted,
	})
}

// preempt carries out the preemption in hand, and reports whether the pod's nomination changed.
func (s *Scheduler) preempt(e *entry) (renominated bool) {
	node := s.preemption.Node
	if renominated = node != e.Nominated; renominated {
		s.renominate(e, node)
	}
	if len(s.victims) == 0 {
		return renominated
	}
	s.evicting(e)
	for _, other := range slices.Clone(s.cache.Nominees(node)) {
		if other.Priority < e.Priority {
			s.renominate(s.pods.Get(other.Ref), cluster.NoNode)
			s.asidePatch.Send(s.client, struct{}{})
		}
	}
	for _, ref := range s.victims {
		switch victim := s.pods.Get(ref); {
		case victim == nil || victim.Node != node:
		case victim.place == onHold || s.poll.Pending(victim.timer):
			s.retryAfterError(victim, preemptedWhileWaiting)
		case victim.Terminating || victim.Preempted:
			victim.Preempted = true
		default:
			victim.Preempted = true
			s.mark.Send(s.client, eviction{ref, e.Ref})
		}
	}
	return renominated
}

// renominate moves the room that is kept for a pod, which frees it for others where it was.
func (s *Scheduler) renominate(e *entry, node cluster.NodeID) {
	was := e.Nominated
	if s.cache.Nominate(&e.Resident, node); was != cluster.NoNode {
		s.changed()
		s.wake(plugins.PodRemoved)
	}
}

// evicted has the preemptor try again if a victim could not be deleted.
func (s *Scheduler) evicted(ev eviction, err error) {
	if !errors.Is(err, apiserver.ErrUnavailable) {
		return
	}
	if victim := s.pods.Get(ev.victim); victim != nil {
		victim.Preempted = false
	}
	if e := s.pods.Get(ev.preemptor); e != nil && e.place == parked {
		s.retry.At(max(s.Engine.Now(), s.backoffEnd(e.failedAt, e.failures)), s.move(e, backingOff))
	} else if e != nil && e == s.deciding {
		s.missed |= plugins.PodRemoved
	}
}
