package provisioner

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/record"
)

// Follows the calls of sig-storage-lib-external-provisioner's controller.

// retryCall is how long a worker waits before it repeats a call that failed.
const retryCall = time.Second

// calls is a provisioner's writes. A worker waits for each, but for the deletion of a volume.
type calls struct {
	create, unselect *apiserver.Call[task]
	remove           *apiserver.Call[struct{}]
	resend           *engine.Action[func()]
}

func (p *provisioner) startCalls() {
	p.resend = engine.NewAction(p.Engine, func(send func()) { send() })
	// The write itself follows in the same instant, once the call has succeeded.
	then := func(next, again func(task)) func(task, error) {
		return func(t task, err error) {
			if err == nil {
				next(t)
				return
			}
			if claim := p.lookUp(t.pendingClaim); claim != nil {
				p.Waits.AwaitVolume(claim.Pod, record.CauseAPILatency, true)
			}
			p.resend.After(retryCall, func() { again(t) })
		}
	}
	p.create = apiserver.NewCall(p.API, apiserver.Route[task]{
		Name:   "create volume",
		Op:     apiserver.Op{Verb: apiserver.Create, Resource: apiserver.Volumes},
		Sent:   func(t task) { p.charge(t, false) },
		Queued: p.awaitServer,
		Done:   then(p.finish, p.save),
	})
	p.unselect = apiserver.NewCall(p.API, apiserver.Route[task]{
		Name: "unselect node",
		Op:   apiserver.Op{Verb: apiserver.Update, Resource: apiserver.Claims},
		Done: then(p.fail, p.giveUp),
	})
	p.remove = apiserver.NewCall(p.API, apiserver.Route[struct{}]{
		Name: "delete volume",
		Op:   apiserver.Op{Verb: apiserver.Delete, Resource: apiserver.Volumes},
	})
}

// save creates the PersistentVolume of a volume that is made.
func (p *provisioner) save(t task) {
	if t.driver.client == nil {
		p.finish(t)
		return
	}
	p.charge(t, true)
	p.create.Send(t.driver.client, t)
}

// giveUp ends an attempt that has failed. Handing the claim back to the scheduler takes a call.
func (p *provisioner) giveUp(t task) {
	if claim := p.lookUp(t.pendingClaim); claim != nil && t.driver.client != nil && p.reschedules(t.driver, claim) {
		p.unselect.Send(t.driver.client, t)
	} else {
		p.fail(t)
	}
}

func (p *provisioner) deleteVolume(d *driver) {
	if d.client != nil {
		p.remove.Send(d.client, struct{}{})
	}
}

func (p *provisioner) charge(t task, heldUp bool) {
	if claim := p.lookUp(t.pendingClaim); claim != nil {
		p.Waits.AwaitVolume(claim.Pod, record.CauseProvisioner, heldUp)
	}
}

func (p *provisioner) awaitServer(t task) (resume func()) {
	if claim := p.lookUp(t.pendingClaim); claim != nil {
		return p.Waits.AwaitServer(claim.Pod)
	}
	return func() {}
}

// recordEvent sends one of the two Events of an attempt: that it begins, and how it ends.
func (d *driver) recordEvent() {
	if d.events != nil {
		d.events.Record()
	}
}
