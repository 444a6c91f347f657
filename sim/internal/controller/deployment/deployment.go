// Package deployment is the Deployment controller, together with that of its ReplicaSets.
//
// Follows pkg/controller/deployment and pkg/controller/replicaset, v1.37.
package deployment

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

type deployments struct {
	*replicas.Controller
	// outdated holds each set's pods of earlier revisions, which have left their slots and still run.
	outdated map[*replicas.Set][]*replicas.Pod
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	c := &deployments{outdated: map[*replicas.Set][]*replicas.Pod{}}
	c.Controller = replicas.Start(env, "deployment", config, work.Deployments, c)
	return actor.Hooks{}
}

// Adopted keeps every pod, since a Deployment's ordinals mean nothing.
func (c *deployments) Adopted(s *replicas.Set, ordinal int) { c.AddSlot(s, ordinal, 0) }

func (c *deployments) NodesJoined(*replicas.Set, []cluster.NodeID) {}

func (c *deployments) NewPod(s *replicas.Set, slot *replicas.Slot) state.PodSpec {
	return s.Draw(slot.Ordinal, slot.Made)
}

func (c *deployments) Changed(s *replicas.Set, old apiserver.SetEvent) {
	if !s.Exists {
		c.shrink(s, 0)
		s.Surplus = append(s.Surplus, c.outdated[s]...)
		delete(c.outdated, s)
		return
	}
	c.shrink(s, s.Object.Replicas)
	c.Grow(s, func() int { return len(s.History) }) // A name is never used again.
	if s.Object.Revision == old.Revision {
		return
	}
	for _, slot := range s.Slots {
		if pod := c.Vacate(slot, "RolledOut"); pod != nil {
			c.outdated[s] = append(c.outdated[s], pod)
		}
	}
}

// shrink drops first the pods that do not run.
func (c *deployments) shrink(s *replicas.Set, size int) {
	if len(s.Slots) > size {
		slices.SortStableFunc(s.Slots, func(a, b *replicas.Slot) int { return c.healthierFirst(a.Pod, b.Pod) })
		c.Shrink(s, size)
	}
}

func (c *deployments) healthierFirst(a, b *replicas.Pod) int {
	return cmp.Compare(c.Health(b), c.Health(a))
}

func (c *deployments) Sync(s *replicas.Set, plan *controller.Plan) {
	c.roll(s)
	plan.Then(c.Deletions(s)...)
	var creations []controller.Request
	for _, slot := range s.Slots {
		if c.MayCreate(s, slot, "", len(creations)) {
			creations = append(creations, c.Creation(slot))
		}
	}
	plan.SlowStart(creations)
}

// roll deletes old pods while enough stay available, and fills empty slots within the surge.
func (c *deployments) roll(s *replicas.Set) {
	size := len(s.Slots)
	maxSurge := s.MaxSurge(size, true)
	maxUnavailable := s.MaxUnavailable(size, false)
	if maxSurge == 0 {
		maxUnavailable = max(1, maxUnavailable)
	}
	filled, available := 0, 0
	for _, slot := range s.Slots {
		if slot.Pod != nil {
			filled++
		}
		if c.Health(slot.Pod) == replicas.Available {
			available++
		}
	}
	// New pods that are not available yet count against maxUnavailable, whatever the old ones' health.
	old := slices.DeleteFunc(c.outdated[s], func(pod *replicas.Pod) bool { return pod.Lost })
	slices.SortStableFunc(old, c.healthierFirst)
	keep := min(len(old), max(0, size-maxUnavailable-available))
	s.Surplus = append(s.Surplus, old[keep:]...)
	c.outdated[s] = old[:keep]
	for _, slot := range s.Slots {
		if slot.Pod == nil && filled+keep < size+maxSurge {
			filled++
			c.Want(s, slot, c.Engine.Now())
		}
	}
}
