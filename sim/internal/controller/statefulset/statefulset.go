// Package statefulset is the StatefulSet controller.
//
// Follows pkg/controller/statefulset, v1.37.
package statefulset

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

type statefulSets struct{ *replicas.Controller }

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	c := &statefulSets{}
	c.Controller = replicas.Start(env, "statefulset", config, work.StatefulSets, c)
	return actor.Hooks{}
}

func (c *statefulSets) Adopted(*replicas.Set, int) {}

func (c *statefulSets) NodesJoined(*replicas.Set, []cluster.NodeID) {}

// NewPod gives a pod the name of the one that it replaces, and so its sizes too.
func (c *statefulSets) NewPod(s *replicas.Set, slot *replicas.Slot) state.PodSpec {
	return s.Draw(slot.Ordinal, 0)
}

func (c *statefulSets) Changed(s *replicas.Set, _ apiserver.SetEvent) {
	if !s.Exists {
		c.Shrink(s, 0)
		return
	}
	c.Shrink(s, s.Object.Replicas)
	c.Grow(s, func() int { return len(s.Slots) })
}

func (c *statefulSets) Sync(s *replicas.Set, plan *controller.Plan) {
	c.RollInPlace(s, s.MaxUnavailable(len(s.Slots), false), func(*replicas.Pod) bool { return false })
	plan.Then(c.Deletions(s)...)
	var claims, pods []controller.Request
	var earlier replicas.Obstacle
	for _, slot := range s.Slots {
		if c.MayCreate(s, slot, cmp.Or(slot.PreviousInTheWay(), earlier), len(claims)+len(pods)) {
			if slot.Claims == nil && newClaims(c.API.PodSpec(slot.Pod.Ref)) > 0 {
				claims = append(claims, c.claimCreations(s, slot)...)
			} else {
				pods = append(pods, c.Creation(slot))
			}
		}
		if s.Ordered && c.Health(slot.Pod) < replicas.Available {
			earlier = "an earlier pod of its StatefulSet is not running"
		}
	}
	plan.Then(claims...).SlowStart(pods)
}

// claimCreations pays for each of a slot's claims, and makes them with the last call. The next sync creates the pod.
func (c *statefulSets) claimCreations(s *replicas.Set, slot *replicas.Slot) []controller.Request {
	spec := *c.API.PodSpec(slot.Pod.Ref)
	create := controller.Call(apiserver.Create, apiserver.Claims)
	last := create.Serving(func(store *apiserver.Store) error {
		slot.Claims = store.CreateClaims(&spec)
		return nil
	}).OnSuccess(func() { c.Queue.Add(s.ID) })
	return append(slices.Repeat([]controller.Request{create}, newClaims(&spec)-1), last)
}

func newClaims(pod *state.PodSpec) int { return len(pod.Class.Volumes) - len(pod.Borrowed) }
