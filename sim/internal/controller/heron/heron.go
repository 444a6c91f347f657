// Package heron is Apache Heron's scheduler for Kubernetes. It is a client, not
// a controller: it acts only when told to, makes one call at a time for each
// topology, has no rate limit, and neither retries a call nor replaces a pod.
//
// Follows heron/schedulers/src/java/com/twitter/heron/scheduler/kubernetes in Heron, as of 2017.
// Restarts and rollbacks are ksim's own.
package heron

import (
	"math"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// client is the actor.
type client struct {
	apiserver.Env
	topologies map[cluster.SetID]*topology
	slotOfPod  map[state.PodRef]*slot
	bucket     apiserver.Client
	call       *apiserver.Call[*controller.Request]
	timer      *engine.Action[func()]
}

// Start adds the client to a run.
func Start(env apiserver.Env, work *workload.Model) actor.Hooks {
	c := &client{
		Env:        env,
		topologies: map[cluster.SetID]*topology{},
		slotOfPod:  map[state.PodRef]*slot{},
		bucket:     apiserver.NewClient(1e9, math.MaxInt32), // in effect, no rate limit
	}
	book := newLogBook(env)
	for _, spec := range work.Topologies {
		c.topologies[spec.ID] = &topology{
			Topology: spec,
			Log:      book.newLog(spec),
			client:   c,
			slots:    map[int]*slot{},
			attempts: map[int]int{},
		}
	}
	c.timer = engine.NewAction(env.Engine, func(do func()) { do() }, engine.Driving)
	c.call = apiserver.NewCall(env.API, apiserver.Route[*controller.Request]{
		Name:   "topology",
		OpOf:   func(r *controller.Request) apiserver.Op { return r.Op },
		Queued: func(r *controller.Request) func() { return env.Waits.AwaitServer(r.Pod) },
		Serve:  func(store *apiserver.Store, r *controller.Request) error { return r.Serve(store) },
		Done:   func(r *controller.Request, err error) { _ = r.Done(err) },
	})
	const changes = apiserver.PodRunning | apiserver.PodFinished | apiserver.PodDeleting | apiserver.PodDeleted
	env.API.WatchPods("topology", changes, c.podChanged)
	return actor.Hooks{
		Events: map[scenario.Action]actor.Handler{
			scenario.Update:  c.handle,
			scenario.Restart: c.handle,
			scenario.Kill:    c.handle,
		},
		SubmitTopology: c.submitTopology,
		Metrics:        book.metrics(),
		Tables:         book.addTable,
		Warnings:       warnings,
	}
}

// handle always counts as a hit, since a refusal has a row and a warning of its own.
func (c *client) handle(e *actor.Event) (end func(), hit bool) {
	for _, id := range e.Target.Sets {
		c.act(id, e.Event)
	}
	return nil, true
}

func (c *client) podChanged(ev apiserver.PodEvent) {
	s := c.slotOfPod[ev.Pod]
	if s == nil {
		return
	}
	s.running = ev.Change == apiserver.PodRunning
	s.lost = s.lost || !s.running
	if ev.Change == apiserver.PodDeleted {
		s.gone = true
		delete(c.slotOfPod, ev.Pod)
	}
	s.owner.advance()
}
