package replicas

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// Set is the controller's view of a set.
type Set struct {
	*workload.Set
	Object apiserver.SetEvent
	Exists bool
	Slots  []*Slot
	// Surplus holds the pods to delete.
	Surplus []*Pod
	// History has every slot that the set ever had, since a StatefulSet's claims outlive theirs.
	History map[int]*Slot
	// changes counts what the status must tell of, and written how many of those it does.
	changes, written int
}

// Slot is a place for one pod. In a DaemonSet its ordinal is a node.
type Slot struct {
	Ordinal int
	// Pod is nil while a rollout holds the slot back. Previous is the pod that it replaces.
	Pod, Previous *Pod
	// Made counts the slot's pods so far.
	Made   int
	Claims []state.ClaimRef
}

// Pod is the controller's view of a pod.
type Pod struct {
	Ref      state.PodRef
	Slot     *Slot
	Revision int
	// A pod is only wanted until it is Created. Once it is Lost, it no longer fills its slot.
	Created, Lost bool

	node                    cluster.NodeID
	running, deleting, gone bool
	heldBy                  Obstacle
}

// Health ranks pods by how much use they are.
type Health int

// The ranks, from the lowest.
const (
	Missing Health = iota
	Wanted
	Unavailable
	Available
)

// Health ranks a pod, which may be nil.
func (c *Controller) Health(pod *Pod) Health {
	switch {
	case pod == nil || pod.Lost:
		return Missing
	case !pod.Created:
		return Wanted
	case !pod.running || c.status[pod.node]&cluster.Unreachable != 0:
		return Unavailable
	}
	return Available
}

// AddSlot gives a set a slot, with a pod that has been due since a time.
func (c *Controller) AddSlot(s *Set, ordinal int, since engine.Time) {
	if s.History[ordinal] == nil {
		s.History[ordinal] = &Slot{Ordinal: ordinal}
	}
	slot := s.History[ordinal]
	s.Slots = append(s.Slots, slot)
	if pod := slot.Previous; pod != nil && !pod.Lost && !pod.deleting { // A scale-down had not reached it yet.
		slot.Pod = pod
	} else {
		c.Want(s, slot, since)
	}
}

// Grow adds slots until a set has as many as its object asks for.
func (c *Controller) Grow(s *Set, nextOrdinal func() int) {
	for len(s.Slots) < s.Object.Replicas {
		c.AddSlot(s, nextOrdinal(), s.Object.At)
	}
	s.Surplus = slices.DeleteFunc(s.Surplus, func(pod *Pod) bool { return pod.Slot.Pod == pod })
}

// Shrink drops the slots past size, from the last.
func (c *Controller) Shrink(s *Set, size int) {
	if len(s.Slots) <= size {
		return
	}
	for _, slot := range slices.Backward(s.Slots[size:]) {
		if pod := c.Vacate(slot, s.whyFewer()); pod != nil {
			s.Surplus = append(s.Surplus, pod)
		}
	}
	s.Slots = s.Slots[:size]
}

// whyFewer is the reason that a pod gets when its slot is dropped.
func (s *Set) whyFewer() string {
	if s.Exists {
		return "ScaledDown"
	}
	return "Deleted"
}

// Vacate empties a slot, and returns its pod if that exists. One that was only wanted is given up, with the reason.
func (c *Controller) Vacate(slot *Slot, why string) *Pod {
	pod := slot.Pod
	slot.Pod = nil
	switch {
	case pod == nil:
	case pod.Created:
		slot.Previous = pod
		return pod
	default:
		delete(c.pods, pod.Ref)
		c.API.Direct().AbandonPod(pod.Ref, why)
	}
	return nil
}

// Want gives an empty slot a pod to create, which has been due since a time.
func (c *Controller) Want(s *Set, slot *Slot, since engine.Time) {
	spec := c.rules.NewPod(s, slot)
	spec.Set = s.ID
	slot.Made++
	slot.Pod = &Pod{Ref: c.API.Direct().WantPod(spec, since), Slot: slot, Revision: s.Object.Revision}
	c.pods[slot.Pod.Ref] = slot.Pod
	c.Waits.Wait(slot.Pod.Ref, record.StageCreate, record.CauseReplicaController)
}

// Draw draws the pod of an ordinal, which replaces so many others under a name of its own.
func (s *Set) Draw(ordinal, replaces int) state.PodSpec {
	return s.MakePod(state.Name{Base: s.Name, Index: ordinal, Retry: replaces}, s.Draws.Index(ordinal).Index(replaces))
}

// RollInPlace deletes old pods from the last slot down, with at most maxUnavailable slots down at once.
// Each is then replaced as if it had been lost. Pods for which isFree holds do not count against the limit.
func (c *Controller) RollInPlace(s *Set, maxUnavailable int, isFree func(*Pod) bool) {
	allowed := max(1, maxUnavailable)
	for _, slot := range s.Slots {
		if c.Health(slot.Pod) < Available {
			allowed--
		}
	}
	for _, slot := range slices.Backward(s.Slots) {
		pod := slot.Pod
		if !pod.Created {
			pod.Revision = s.Object.Revision
		}
		if pod.Revision == s.Object.Revision {
			continue
		}
		if !isFree(pod) {
			if allowed <= 0 {
				continue
			}
			allowed--
		}
		s.Surplus = append(s.Surplus, c.Vacate(slot, ""))
		c.Want(s, slot, c.Engine.Now())
	}
}
