// Package statefulset is the StatefulSet controller.
//
// Follows pkg/controller/statefulset/stateful_set_control.go, v1.37, in which MaxUnavailableStatefulSet is on.
package statefulset

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type statefulSets struct {
	*controller.Controller[*set]
	pods *replicas.Pods[notes]
	byID map[cluster.SetID]*set
}

type pod = replicas.Pod[notes]

type notes struct {
	owner   *set
	ordinal int
}

type set struct {
	replicas.Object
	// current is the revision of the last rollout that ended. Pods below the partition stay on it.
	current int
	// released is the ordinal that was last next in order.
	released int
	slots    map[int]*slot
	counts   replicas.Counts
	// unwanted holds the ordinals whose claims are to go, since their pods have.
	unwanted replicas.Indexes

	// These hold ordinals below the set's replicas.
	unavailable replicas.Indexes // The pod is missing, leaving or not available.
	creatable   replicas.Indexes // Nothing holds the pod's name.
	finished    replicas.Indexes
	// The pods of other revisions that are not leaving yet.
	outdatedUp, outdatedDown replicas.Indexes

	// These hold the ordinals of pods past the replicas: all, those that are not leaving, and those that are unavailable.
	condemned, condemnedToDelete, condemnedDown replicas.Indexes
}

// slot is an ordinal. It outlives its pods, as their claims do.
type slot struct {
	pod, wanted *pod
	// claims is nil for an imported set, whose pods borrow theirs.
	claims        []state.ClaimRef
	podOwnsClaims bool
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	c := &statefulSets{byID: map[cluster.SetID]*set{}}
	c.Controller = controller.New(env, "statefulset", config, controller.DefaultRetry(), c.sync)
	c.HoldsUp(record.CauseReplicaController)
	c.pods = replicas.Watch(env, "statefulset", c.podChanged)
	for _, spec := range work.StatefulSets {
		c.byID[spec.ID] = &set{Object: replicas.Object{Set: spec}, current: -spec.OldRevisions, slots: map[int]*slot{}}
	}
	controller.AtStart(env, func() {
		for _, spec := range work.StatefulSets {
			for _, adopted := range spec.Adopted {
				c.pods.Adopt(spec, adopted, notes{c.byID[spec.ID], adopted.Ordinal})
			}
		}
	})
	env.API.WatchSets("statefulset", c.setChanged)
	return actor.Hooks{}
}

// size is how many ordinals should have a pod.
func (s *set) size() int {
	if !s.Exists {
		return 0
	}
	return s.Spec.Replicas
}

func (s *set) slot(ordinal int) *slot {
	if s.slots[ordinal] == nil {
		s.slots[ordinal] = &slot{}
	}
	return s.slots[ordinal]
}

func (c *statefulSets) setChanged(ev apiserver.SetEvent) {
	s := c.byID[ev.Set]
	if s == nil {
		return
	}
	oldSize, oldRevision := s.size(), s.Spec.Revision
	s.Observe(ev)
	if ev.Deleted {
		s.noteDeleted()
	}
	from := min(oldSize, s.size())
	if ev.Revision != oldRevision {
		from = 0
	}
	for ordinal := from; ordinal < max(oldSize, s.size()); ordinal++ {
		c.refresh(s, ordinal, ev.At)
	}
	c.enqueue(s)
}

func (c *statefulSets) podChanged(p *pod, was replicas.Status, at engine.Time) {
	s := p.Notes.owner
	s.counts.Update(was, p.Status)
	switch slot := s.slot(p.Notes.ordinal); {
	case p.Gone:
		slot.pod = nil
		s.noteGone(p.Notes.ordinal)
	case !was.Created:
		slot.pod = p
		slot.wanted = nil
	}
	c.refresh(s, p.Notes.ordinal, at)
	if s.Spec.Set != 0 { // Until the set is heard of, its adopted pods would all look condemned.
		c.enqueue(s)
	}
}

// enqueue also notes that the next pod in order now waits only for the controller.
func (c *statefulSets) enqueue(s *set) {
	first := s.unavailable.Min()
	if s.Ordered && s.released != first && s.creatable.Has(s.released) { // An earlier pod has gone down since.
		c.pods.Hold(s.slots[s.released].wanted, replicas.EarlierPodIsDown)
	}
	if first != replicas.None && s.creatable.Has(first) {
		c.pods.Hold(s.slots[first].wanted, "")
		s.released = first
	}
	c.Queue.Add(s)
}

// refresh brings the indexes and the wanted pod of an ordinal up to date.
func (c *statefulSets) refresh(s *set, ordinal int, at engine.Time) {
	slot := s.slot(ordinal)
	p := slot.pod
	inRange := ordinal < s.size()
	c.refreshWanted(s, ordinal, inRange && (p == nil || p.Terminating || p.Finished), at)

	isUp := p != nil && p.IsAvailable()
	isStaying := p != nil && !p.IsLeaving()
	if inRange && isStaying {
		slot.podOwnsClaims = false
	}
	isOutdated := inRange && isStaying && p.Revision != s.Spec.Revision
	s.unavailable.Put(ordinal, inRange && !isUp)
	s.creatable.Put(ordinal, inRange && p == nil)
	s.finished.Put(ordinal, inRange && isStaying && p.Finished)
	s.outdatedUp.Put(ordinal, isOutdated && isUp)
	s.outdatedDown.Put(ordinal, isOutdated && !isUp)
	s.condemned.Put(ordinal, !inRange && p != nil)
	s.condemnedToDelete.Put(ordinal, !inRange && isStaying)
	s.condemnedDown.Put(ordinal, !inRange && p != nil && !isUp)
}

func (c *statefulSets) refreshWanted(s *set, ordinal int, needed bool, at engine.Time) {
	slot := s.slot(ordinal)
	if !needed {
		if slot.wanted != nil {
			c.pods.Abandon(slot.wanted, s.whyFewer())
			slot.wanted = nil
		}
		return
	}
	if slot.wanted == nil {
		slot.wanted = c.pods.Want(s.Set, s.draw(ordinal), at, notes{s, ordinal})
	}
	switch {
	case slot.pod != nil:
		c.pods.Hold(slot.wanted, replicas.PreviousInTheWay)
	case s.Ordered:
		c.pods.Hold(slot.wanted, replicas.EarlierPodIsDown)
	default:
		c.pods.Hold(slot.wanted, "")
	}
}

// draw gives a pod the name of the one that it replaces, and so its drawn sizes too.
func (s *set) draw(ordinal int) state.PodSpec { return s.Draw(s.revisionFor(ordinal), ordinal, 0) }

func (s *set) revisionFor(ordinal int) int {
	if ordinal < s.Partition {
		return s.current
	}
	return s.Spec.Revision
}

func (s *set) whyFewer() string {
	if s.Exists {
		return replicas.ScaledDown
	}
	return replicas.Deleted
}
