package replicas

import (
	"errors"

	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// The reasons for which a set's controller deletes a pod, or gives up on one.
const (
	ScaledDown = "ScaledDown"
	RolledOut  = "RolledOut"
	Deleted    = "Deleted"
)

// Creation returns the call that creates a wanted pod, with claims that outlive it if it has any.
func (p *Pods[N]) Creation(pod *Pod[N], claims []state.ClaimRef, events *apiserver.EventSender) controller.Request {
	return controller.CreatePod(p.Waits, pod.Ref, claims, record.CauseReplicaController, func() {
		events.Record()
		pod.Since = p.Engine.Now()
		p.edit(pod, func() { pod.Created = true })
	})
}

// Refuse notes that a wanted pod waits for a ResourceQuota, unless something else holds it back.
// It reports whether that is news.
func (p *Pods[N]) Refuse(pod *Pod[N], refusal apiserver.Refusal) bool {
	if pod.refusal == refusal {
		return false
	}
	if pod.heldBy == "" && !pod.Created {
		pod.refusal = refusal
		refusal.Hold(pod.Ref)
	}
	return true
}

// Deletion returns the call that deletes a pod, which counts as leaving from now on unless that call fails.
// It must go in its plan's first batch, which is the only one that is sure to be sent.
func (p *Pods[N]) Deletion(pod *Pod[N], reason string, events *apiserver.EventSender) controller.Request {
	p.edit(pod, func() { pod.DeleteSent = true })
	request := controller.DeletePod(pod.Ref, reason)
	request.Done = func(err error) error {
		if !errors.Is(err, apiserver.ErrUnavailable) {
			events.Record()
			return nil
		}
		if !pod.Terminating {
			p.edit(pod, func() { pod.DeleteSent = false })
		}
		return err
	}
	return request
}

// Counts is the numbers in a set's status.
type Counts struct{ Replicas, Ready, Available int }

// Update follows a change to one of the set's pods.
func (c *Counts) Update(was, is Status) {
	c.add(was, -1)
	c.add(is, 1)
}

func (c *Counts) add(s Status, n int) {
	if !s.IsActive() {
		return
	}
	c.Replicas += n
	if s.Ready {
		c.Ready += n
	}
	if s.PastMinReady {
		c.Available += n
	}
}

// Object is a controller's view of a set's own object.
type Object struct {
	*workload.Set
	// Spec is as the watch last showed it.
	Spec   apiserver.SetEvent
	Exists bool
	// written is what its status says.
	written status
}

type status struct {
	Counts
	observed apiserver.SetEvent
}

// Observe takes in a change to the object.
func (o *Object) Observe(ev apiserver.SetEvent) {
	o.Spec = ev
	o.Exists = !ev.Deleted
}

// WriteStatus adds a status update to a plan, if the status would change.
func (o *Object) WriteStatus(plan *controller.Plan, resource scenario.APIResource, counts Counts) {
	if now := (status{counts, o.Spec}); o.Exists && now != o.written {
		plan.Then(controller.Call(apiserver.Update, resource).OnSuccess(func() { o.written = now }))
	}
}
