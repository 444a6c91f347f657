package replicas

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/record"
)

func (c *Controller) sync(id cluster.SetID, plan *controller.Plan) {
	s := c.byID[id]
	c.rules.Sync(s, plan)
	if changes := s.changes; s.written < changes && s.Exists {
		status := controller.Call(apiserver.Update, c.resource)
		plan.Then(status.OnSuccess(func() { s.written = changes }))
	}
}

// Deletions returns the calls that delete a set's surplus pods.
func (c *Controller) Deletions(s *Set) []controller.Request {
	s.Surplus = slices.DeleteFunc(s.Surplus, func(pod *Pod) bool { return pod.gone })
	var requests []controller.Request
	for _, pod := range s.Surplus {
		reason := s.whyFewer()
		if s.Exists && pod.Revision != s.Object.Revision {
			reason = "RolledOut"
		}
		if !pod.deleting {
			requests = append(requests, controller.DeletePod(pod.Ref, reason).OnSuccess(func() {
				pod.deleting = true
				c.Events.Record()
			}))
		}
		if scaledDown := pod.Slot.Pod == nil; scaledDown && s.Exists && s.Ordered {
			break // Each waits until the one before it has gone.
		}
	}
	return requests
}

// Obstacle is the rule of its set that keeps a pod from being created. It is empty if there is none.
type Obstacle string

func (o Obstacle) String() string { return string(o) }

// PreviousInTheWay is the obstacle of a pod whose name, or place on a node, another still holds.
func (slot *Slot) PreviousInTheWay() Obstacle {
	if slot.Previous != nil && !slot.Previous.gone {
		return "the pod that it replaces has not gone"
	}
	return ""
}

// MayCreate reports whether a slot's pod is to be created in this sync, which has planned so many calls already.
// It also tells the ledger what the pod waits for.
func (c *Controller) MayCreate(s *Set, slot *Slot, obstacle Obstacle, planned int) bool {
	pod := slot.Pod
	if pod == nil || pod.Created {
		return false
	}
	c.hold(pod, obstacle)
	if obstacle != "" {
		return false
	}
	if planned >= controller.MaxCreatesPerSync {
		c.Queue.Add(s.ID)
		return false
	}
	return true
}

func (c *Controller) hold(pod *Pod, obstacle Obstacle) {
	if pod.heldBy == obstacle {
		return
	}
	pod.heldBy = obstacle
	if obstacle == "" {
		c.Waits.Wait(pod.Ref, record.StageCreate, record.CauseReplicaController)
		c.Waits.Explain(pod.Ref, nil)
	} else {
		c.Waits.Wait(pod.Ref, record.StageCreate, record.CauseWorkloadPolicy)
		c.Waits.Explain(pod.Ref, obstacle)
	}
}

// Creation returns the call that creates a slot's pod.
func (c *Controller) Creation(slot *Slot) controller.Request {
	pod := slot.Pod
	return c.CreatePod(pod.Ref, slot.Claims, record.CauseReplicaController, func() { pod.Created = true })
}
