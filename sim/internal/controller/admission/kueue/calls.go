package kueue

import (
	"errors"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
)

// calls are those that Kueue makes beside its workers for Jobs. All share one token bucket.
type calls struct {
	patches *apiserver.Call[*patch]
	resend  *engine.Action[*patch]
	events  *apiserver.Call[struct{}]
	watch   apiserver.Echo
}

// patch is a write to a Workload's status. sent may be nil.
type patch struct {
	sent, done func()
	failures   int
}

func (k *kueue) startCalls() {
	k.watch = apiserver.NewEcho(k.API, "kueue", apiserver.Workloads)
	k.events = apiserver.NewCall(k.API, apiserver.Route[struct{}]{
		Name: "kueue event", Op: apiserver.Op{Verb: apiserver.Create, Resource: apiserver.Events},
	})
	k.resend = engine.NewAction(k.Engine, k.send)
	k.patches = apiserver.NewCall(k.API, apiserver.Route[*patch]{
		Name: "kueue scheduler", Op: apiserver.Op{Verb: apiserver.Patch, Resource: apiserver.Workloads},
		Sent: func(p *patch) {
			if p.sent != nil {
				p.sent()
			}
		},
		Done: func(p *patch, err error) {
			if err == nil {
				p.done()
				return
			}
			// Kueue would decide again. The decision is kept here, and only its write is repeated.
			p.failures++
			k.resend.After(engine.Backoff{First: 10 * time.Millisecond, Max: time.Second}.After(p.failures), p)
		},
	})
}

func (k *kueue) send(p *patch) { k.patches.Send(k.Client(), p) }

// record writes Events. Unlike the older recorder of kube-controller-manager, Kueue's sends them all at once.
func (k *kueue) record(events int) {
	for range events {
		k.events.Send(k.Client(), struct{}{})
	}
}

// tell passes a write to a Workload on to Kueue's own watch, and so to the worker for its Job.
func (k *kueue) tell(j *job, change string, heard func()) {
	k.watch.Post("workload "+j.spec.Name, change, func() {
		if k.jobs[j.Job] == j {
			heard()
			k.workloadChanged(j)
			k.Queue.Add(j)
		}
	})
}

func patchWorkload() controller.Request { return controller.Call(apiserver.Patch, apiserver.Workloads) }

func patchJob() controller.Request { return controller.Call(apiserver.Patch, apiserver.Jobs) }

// changeJob returns a patch that does not mind if the Job has finished or been suspended meanwhile.
func changeJob(change func(*apiserver.Store) error) controller.Request {
	return patchJob().Serving(func(store *apiserver.Store) error {
		if err := change(store); !errors.Is(err, apiserver.ErrConflict) {
			return err
		}
		return nil
	})
}
