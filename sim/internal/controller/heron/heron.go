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
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Spec is what never changes about a topology.
type Spec struct {
	*scenario.Workload
	// Name is that of this copy of the workload.
	Name   string
	Packer *packing.Topology
	// First is the plan that is submitted.
	First packing.Plan
	// MakePod returns a pod for a container. attempt counts the pods that the container has had so far.
	MakePod func(index, attempt int, size packing.Resources) state.PodSpec
	Log     Log
}

// Log is told what is done to one topology. It is how a run is measured.
type Log interface {
	// Began gives an action's row, which goes on changing until the action ends.
	Began(*record.TopologyAction)
	// Wanted says that a pod belongs to the topology.
	Wanted(state.PodRef)
	// Planned lists the indexes of the pods that must run, and none once the topology is gone.
	Planned(pods []int, paused bool)
}

// Client is the actor.
type Client struct {
	apiserver.Env
	topologies map[cluster.SetID]*topology
	slotOfPod  map[state.PodRef]*slot
	bucket     apiserver.Client
	call       *apiserver.Call[*controller.Request]
	timer      *engine.Action[func()]
}

// Start adds the client to a run.
func Start(env apiserver.Env, specs map[cluster.SetID]Spec) *Client {
	c := &Client{
		Env:        env,
		topologies: map[cluster.SetID]*topology{},
		slotOfPod:  map[state.PodRef]*slot{},
		bucket:     apiserver.NewClient(1e9, math.MaxInt32), // in effect, no rate limit
	}
	for id, spec := range specs {
		c.topologies[id] = &topology{Spec: spec, Client: c, slots: map[int]*slot{}, attempts: map[int]int{}}
	}
	c.timer = engine.NewAction(env.Engine, func(do func()) { do() }, engine.Driving)
	c.call = apiserver.NewCall(env.API, apiserver.Route[*controller.Request]{
		Name:  "topology",
		OpOf:  func(r *controller.Request) apiserver.Op { return r.Op },
		Serve: func(store *apiserver.Store, r *controller.Request) error { return r.Serve(store) },
		Done:  func(r *controller.Request, err error) { _ = r.Done(err) },
	})
	const changes = apiserver.PodRunning | apiserver.PodFinished | apiserver.PodDeleting | apiserver.PodDeleted
	env.API.WatchPods("topology", changes, c.podChanged)
	return c
}

func (c *Client) podChanged(ev apiserver.PodEvent) {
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
