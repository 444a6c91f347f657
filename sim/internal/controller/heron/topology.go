package heron

import (
	"maps"
	"slices"

	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// master is the index of the topology master's pod. The containers of the plan count from 1.
const master = 0

// topology is what the client knows of one topology.
type topology struct {
	// creating is the pod that its latest call creates, if any.
	creating state.PodRef
	*workload.Topology
	Log *topologyLog
	*client
	// plan is nil before the submission, and once the topology is gone.
	plan   packing.Plan
	paused bool
	slots  map[int]*slot
	// attempts outlives the slots, so that no two pods share their draws.
	attempts map[int]int

	current *action
	// pendingKill is a kill that waits for the current action's call to be answered.
	pendingKill *scenario.Event
	// calling is set while a call is in flight.
	calling bool
}

// slot is the place of a container, or of the master, and its latest pod.
type slot struct {
	owner *topology
	size  packing.Resources
	pod   state.PodRef
	// created is set once the API server has the pod. Until then it is only wanted.
	created bool
	running bool
	// lost is set once the pod has ended or is being deleted, so that it will not run again.
	lost bool
	// gone is set once the pod has been removed, so that its name is free.
	gone bool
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

// isPlanned reports whether the plan has a pod of this index.
func (t *topology) isPlanned(index int) bool {
	if index == master {
		return t.plan != nil
	}
	return t.plan.Has(index)
}

// slotsWhere lists the slots that meet a condition, in order.
func (t *topology) slotsWhere(meets func(int, *slot) bool) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.slots)), func(i int) bool { return !meets(i, t.slots[i]) })
}

func (s *slot) exists() bool { return s.created && !s.gone }

func (t *topology) setPlan(plan packing.Plan, paused bool) {
	t.plan = plan
	t.paused = paused
	t.Log.Planned(t.indexes(), paused)
}

// want gives a slot a new pod, unless it has one of that size that was never created.
func (t *topology) want(index int, size packing.Resources) {
	if s := t.slots[index]; s != nil && !s.created && s.size == size {
		t.Waits.Explain(s.pod, nil)
	} else {
		t.dropSlot(index, "Replanned")
		spec := t.MakePod(index, t.attempts[index], size)
		s = &slot{owner: t, size: size, pod: t.API.Direct().WantPod(spec, t.Engine.Now())}
		t.attempts[index]++
		t.slots[index] = s
		t.slotOfPod[s.pod] = s
		t.Log.Wanted(s.pod)
	}
	// The pod now waits for the calls that are ahead of its own.
	t.Waits.Wait(t.slots[index].pod, record.StageCreate, record.CauseAPILatency)
}

// dropSlot forgets a slot, and gives up on its pod if that was never created.
func (t *topology) dropSlot(index int, why string) {
	if s := t.slots[index]; s != nil && !s.created {
		delete(t.slotOfPod, s.pod)
		t.API.Direct().AbandonPod(s.pod, why)
	}
	delete(t.slots, index)
}

// describePlan fills in the part of a row that is about the plan.
func (t *topology) describePlan(row *record.TopologyAction) {
	row.Containers = len(t.plan)
	row.Instances = t.plan.Instances()
	row.Overfull = 0
	row.WastedCPUMilli = 0
	row.WastedMemoryBytes = 0
	row.DiskBytes = 0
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
