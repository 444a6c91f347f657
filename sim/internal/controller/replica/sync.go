package replica

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

func (c *replicas) sync(id cluster.SetID, plan *controller.Plan) {
	s := c.sets[id]
	if c.kind == scenario.KindDeployment {
		c.rollDeployment(s)
	} else {
		c.rollInPlace(s)
	}
	plan.Then(c.deletions(s)...)
	c.creations(plan, s)
	if changes := s.changes; s.written < changes && s.exists {
		status := controller.Call(apiserver.Update, scenario.APIResource(c.kind+"s"))
		plan.Then(status.OnSuccess(func() { s.written = changes }))
	}
}

func (c *replicas) deletions(s *set) []controller.Request {
	s.surplus = slices.DeleteFunc(s.surplus, func(m *member) bool { return m.gone })
	var requests []controller.Request
	for _, m := range s.surplus {
		reason := s.whyFewer()
		if s.exists && m.revision != s.object.Revision {
			reason = "RolledOut"
		}
		if !m.deleting {
			requests = append(requests, controller.DeletePod(m.ref, reason).OnSuccess(func() {
				m.deleting = true
				c.Events.Record()
			}))
		}
		if scaledDown := m.slot.pod == nil; scaledDown && s.exists && s.PodManagement == scenario.Ordered {
			break // each waits until the one before it has gone
		}
	}
	return requests
}

func (c *replicas) creations(plan *controller.Plan, s *set) {
	var claims, pods []controller.Request
	blocked := false
	for _, at := range s.slots {
		m := at.pod
		if m != nil && !m.created {
			switch c.hold(m, c.obstacle(at, blocked)); {
			case m.held != "":
			case len(claims)+len(pods) >= controller.MaxCreatesPerSync:
				c.Queue.Add(s.ID)
			case c.kind == scenario.KindStatefulSet && at.claims == nil && newClaims(c.API.PodSpec(m.ref)) > 0:
				claims = append(claims, c.claimCreations(s, at)...)
			default:
				pods = append(pods, c.CreatePod(m.ref, at.claims, record.CauseReplicaController, func() { m.created = true }))
			}
		}
		blocked = blocked || s.PodManagement == scenario.Ordered && c.health(m) < available
	}
	plan.Then(claims...).SlowStart(pods)
}

// obstacle is the rule of its set that keeps a pod from being created, if any.
type obstacle string

func (o obstacle) String() string { return string(o) }

func (c *replicas) obstacle(at *slot, blocked bool) obstacle {
	switch {
	case c.kind != scenario.KindDeployment && at.last != nil && !at.last.gone: // it holds the name, or the node's place
		return "the pod that it replaces has not gone"
	case blocked:
		return "an earlier pod of its StatefulSet is not running"
	}
	return ""
}

func (c *replicas) hold(m *member, why obstacle) {
	if m.held == why {
		return
	}
	if m.held = why; why == "" {
		c.Waits.Wait(m.ref, record.StageCreate, record.CauseReplicaController)
		c.Waits.Explain(m.ref, nil)
	} else {
		c.Waits.Wait(m.ref, record.StageCreate, record.CauseWorkloadPolicy)
		c.Waits.Explain(m.ref, why)
	}
}

// claimCreations pays for each of a slot's claims, and makes them with the last call. The next sync creates the pod.
func (c *replicas) claimCreations(s *set, at *slot) []controller.Request {
	spec := *c.API.PodSpec(at.pod.ref)
	create := controller.Call(apiserver.Create, apiserver.Claims)
	last := create.Serving(func(store *apiserver.Store) error {
		at.claims = store.CreateClaims(&spec)
		return nil
	}).OnSuccess(func() { c.Queue.Add(s.ID) })
	return append(slices.Repeat([]controller.Request{create}, newClaims(&spec)-1), last)
}

func newClaims(pod *state.PodSpec) int { return len(pod.Class.Volumes) - len(pod.Borrowed) }
