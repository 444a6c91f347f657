package statefulset

import (
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/workload"
)

// calls is what one sync has decided on.
type calls struct{ deletions, claims, creations []controller.Request }

func (c *statefulSets) sync(s *set, plan *controller.Plan) {
	if s.unavailable.Len()+s.outdatedUp.Len()+s.condemned.Len() == 0 {
		s.current = s.Spec.Revision
	}
	todo := calls{deletions: c.claimDeletions(s)}
	if s.Ordered && s.Exists {
		c.syncInOrder(s, &todo)
	} else {
		c.syncInParallel(s, &todo)
	}
	plan.Then(todo.deletions...).Then(todo.claims...).SlowStart(todo.creations)
	if c.API.HasQuotas() && !s.Ordered {
		plan.Refused = func(refusal apiserver.Refusal) {
			for ordinal := range s.creatable.All() {
				c.pods.Refuse(s.slots[ordinal].wanted, refusal)
			}
		}
	}
	s.WriteStatus(plan, "statefulsets", s.counts)
}

// syncInOrder does one thing at a time. It scales down only when all replicas are available, and rolls only after that.
func (c *statefulSets) syncInOrder(s *set, todo *calls) {
	if first := s.unavailable.Min(); first != replicas.None {
		if s.finished.Has(first) {
			c.delete(s, first, "", todo)
		} else if s.creatable.Has(first) {
			c.create(s, first, todo)
		}
		return
	}
	s.handClaimsToCondemned()
	if last := s.condemned.Max(); last != replicas.None {
		// A pod that is down may go only if it is the first such.
		if s.condemnedToDelete.Has(last) && (!s.condemnedDown.Has(last) || s.condemnedDown.Min() == last) {
			c.delete(s, last, replicas.ScaledDown, todo)
		}
		return
	}
	c.roll(s, todo)
}

func (c *statefulSets) syncInParallel(s *set, todo *calls) {
	for ordinal := range s.finished.All() {
		c.delete(s, ordinal, "", todo)
	}
	for ordinal := range s.creatable.All() {
		if len(todo.claims)+len(todo.creations) >= controller.MaxCreatesPerSync {
			break
		}
		c.create(s, ordinal, todo)
	}
	s.handClaimsToCondemned()
	for s.condemnedToDelete.Len() > 0 {
		c.delete(s, s.condemnedToDelete.Max(), s.whyFewer(), todo)
	}
	c.roll(s, todo)
}

// roll deletes outdated pods from the last down to the partition. Those that are down already go at no cost.
func (c *statefulSets) roll(s *set, todo *calls) {
	if s.Strategy == workload.OnDelete {
		return
	}
	for s.outdatedDown.Max() >= s.Partition {
		c.delete(s, s.outdatedDown.Max(), replicas.RolledOut, todo)
	}
	maxUnavailable := max(1, s.MaxUnavailable(s.size(), false))
	for s.unavailable.Len() < maxUnavailable && s.outdatedUp.Max() >= s.Partition {
		c.delete(s, s.outdatedUp.Max(), replicas.RolledOut, todo)
	}
}

// delete takes the ordinal out of the indexes of pods that are not leaving.
func (c *statefulSets) delete(s *set, ordinal int, reason string, todo *calls) {
	todo.deletions = append(todo.deletions, c.pods.Deletion(s.slots[ordinal].pod, reason, c.Events))
}

// create makes an ordinal's claims if it lacks them, and otherwise its pod.
func (c *statefulSets) create(s *set, ordinal int, todo *calls) {
	if s.unwanted.Has(ordinal) { // Its old claims go first.
		return
	}
	slot := s.slots[ordinal]
	if slot.wanted.Revision != s.revisionFor(ordinal) {
		c.pods.Redraw(slot.wanted, s.draw(ordinal))
	}
	if calls := c.claimCreations(s, slot); len(calls) > 0 { // The next sync creates the pod.
		todo.claims = append(todo.claims, calls...)
	} else {
		todo.creations = append(todo.creations, c.pods.Creation(slot.wanted, slot.claims, c.Events))
	}
}
