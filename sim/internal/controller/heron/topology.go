// Package heron is Apache Heron's scheduler for Kubernetes. It is a client, not
// a controller: it acts only when told to, makes one call at a time for each
// topology, has no rate limit, and neither retries a call nor replaces a pod.
package heron

import (
	"maps"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// master is the index of the pod that is no container of the plan.
const master = 0

// Spec is what never changes about a topology.
type Spec struct {
	*scenario.Workload
	// Name is that of this copy of the workload.
	Name   string
	Packer *packing.Topology
	First  packing.Plan
	// MakePod returns the pod of a container, of which there have been attempt before.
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

type topology struct {
	Spec
	*Client
	// plan is nil before the submission, and once the topology is gone.
	plan   packing.Plan
	paused bool
	slots  map[int]*slot
	// attempts outlives the slots, so that no two pods share their draws.
	attempts map[int]int

	current *action
	// kill waits for the current action's call to be answered.
	kill    *scenario.Event
	calling bool
}

// slot is the place of a container, or of the master, and its latest pod.
type slot struct {
	owner *topology
	size  packing.Resources
	pod   state.PodRef
	// The pod is wanted until created. Once it is lost it will not run again, and once gone its name is free.
	created, running, lost, gone bool
}

// Client is the actor.
type Client struct {
	apiserver.Env
	topologies map[cluster.SetID]*topology
	slots      map[state.PodRef]*slot
	bucket     apiserver.Client
	call       *apiserver.Call[*controller.Request]
	timer      *engine.Action[func()]
}

// Start adds the client to a run.
func Start(env apiserver.Env, specs map[cluster.SetID]Spec) *Client {
	c := &Client{Env: env, topologies: map[cluster.SetID]*topology{}, slots: map[state.PodRef]*slot{}, bucket: apiserver.NewClient(1e9, math.MaxInt32)}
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
	env.API.WatchPods("topology", apiserver.PodRunning|apiserver.PodFinished|apiserver.PodDeleting|apiserver.PodDeleted, c.podChanged)
	return c
}

func (c *Client) podChanged(ev apiserver.PodEvent) {
	s := c.slots[ev.Pod]
	if s == nil {
		return
	}
	s.running = ev.Change == apiserver.PodRunning
	s.lost = s.lost || !s.running
	if ev.Change == apiserver.PodDeleted {
		s.gone = true
		delete(c.slots, ev.Pod)
	}
	s.owner.advance()
}

// indexes lists the master and the containers of the plan.
func (t *topology) indexes() []int {
	if t.plan == nil {
		return nil
	}
	indexes := []int{master}
	for _, c := range t.plan {
		indexes = append(indexes, c.ID)
	}
	return indexes
}

func (t *topology) has(index int) bool { return t.plan != nil && index == master || t.plan.Has(index) }

// where lists the slots that meet a condition, in order.
func (t *topology) where(meets func(int, *slot) bool) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.slots)), func(i int) bool { return !meets(i, t.slots[i]) })
}

func (s *slot) exists() bool { return s.created && !s.gone }

func (t *topology) setPlan(plan packing.Plan, paused bool) {
	t.plan, t.paused = plan, paused
	t.Log.Planned(t.indexes(), paused)
}

// want gives a slot a new pod, unless it has one of that size that was never created.
func (t *topology) want(index int, size packing.Resources) {
	if s := t.slots[index]; s != nil && !s.created && s.size == size {
		t.Waits.Explain(s.pod, nil)
	} else {
		t.vacate(index, "Replanned")
		s = &slot{owner: t, size: size, pod: t.API.Direct().WantPod(t.MakePod(index, t.attempts[index], size), t.Engine.Now())}
		t.attempts[index]++
		t.slots[index], t.Client.slots[s.pod] = s, s
		t.Log.Wanted(s.pod)
	}
	t.Waits.Wait(t.slots[index].pod, record.StageCreate, record.CauseAPILatency) // the calls ahead of its own
}

// vacate drops a slot, and gives up on its pod if that was never created.
func (t *topology) vacate(index int, why string) {
	if s := t.slots[index]; s != nil && !s.created {
		delete(t.Client.slots, s.pod)
		t.API.Direct().AbandonPod(s.pod, why)
	}
	delete(t.slots, index)
}

// describePlan fills in the part of a row that is about the plan.
func (t *topology) describePlan(row *record.TopologyAction) {
	row.Containers, row.Instances = len(t.plan), t.plan.Instances()
	row.Overfull, row.WastedCPUMilli, row.WastedMemoryBytes, row.DiskBytes = 0, 0, 0, 0
	for _, c := range t.plan {
		size := c.Required
		if s := t.slots[c.ID]; s != nil {
			size = s.size
		}
		if size.CPU < c.Required.CPU || size.Memory < c.Required.Memory {
			row.Overfull++
		}
		row.WastedCPUMilli += max(0, size.CPU-c.Required.CPU)
		row.WastedMemoryBytes += max(0, size.Memory-c.Required.Memory)
		row.DiskBytes += c.Required.Disk
	}
}
