// Package replicas is what the controllers of Deployments, StatefulSets and DaemonSets share. Each keeps a pod in
// every slot of a set. They differ in what a slot is, in when a pod may follow another, and in how they roll.
package replicas

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// Rules is what one kind of set does in its own way.
type Rules interface {
	// Adopted follows the adoption of an imported pod into a slot that the set does not have yet.
	Adopted(s *Set, ordinal int)
	// Changed follows a change to a set's object, which was as in old before.
	Changed(s *Set, old apiserver.SetEvent)
	// NodesJoined tells a set of new nodes.
	NodesJoined(s *Set, nodes []cluster.NodeID)
	// NewPod draws the next pod of a slot.
	NewPod(s *Set, slot *Slot) state.PodSpec
	// Sync plans the calls that create and delete a set's pods.
	Sync(s *Set, plan *controller.Plan)
}

// Controller is the controller of one kind of set.
type Controller struct {
	*controller.Controller[cluster.SetID]
	rules    Rules
	resource scenario.APIResource
	sets     []*Set
	byID     map[cluster.SetID]*Set
	pods     map[state.PodRef]*Pod
	// status is the controller's view of each node.
	status []cluster.NodeStatus
}

// Start adds the controller of one kind of set to a run.
func Start(env apiserver.Env, name string, config scenario.Controller, sets []*workload.Set, rules Rules) *Controller {
	c := &Controller{
		rules:    rules,
		resource: scenario.APIResource(name + "s"),
		byID:     map[cluster.SetID]*Set{},
		pods:     map[state.PodRef]*Pod{},
	}
	for _, spec := range sets {
		s := &Set{Set: spec, History: map[int]*Slot{}}
		c.byID[spec.ID] = s
		c.sets = append(c.sets, s)
	}
	for _, node := range env.API.Nodes() {
		c.status = append(c.status, node.Initial)
	}
	c.Controller = controller.New(env, name, config, controller.DefaultRetry(), c.sync)
	engine.NewAction(env.Engine, func(struct{}) { c.adopt() }).At(0, struct{}{})
	env.API.WatchSets(name, c.setChanged)
	env.API.WatchNodes(name, c.nodesChanged)
	env.API.WatchPods(name, apiserver.PodRunning|apiserver.PodEnding, c.podChanged)
	return c
}

// IsPresent reports whether the controller knows of a node in a slot.
func (c *Controller) IsPresent(node cluster.NodeID) bool { return c.status[node]&cluster.Absent == 0 }

// adopt is the list that precedes the watches. Each pod waits in its slot's history until its set is heard of.
func (c *Controller) adopt() {
	for _, s := range c.sets {
		for _, adopted := range s.Adopted {
			slot := &Slot{Ordinal: adopted.Ordinal, Made: 1}
			slot.Previous = &Pod{Ref: adopted.Pod, Slot: slot, Created: true}
			s.History[slot.Ordinal] = slot
			c.pods[adopted.Pod] = slot.Previous
			c.rules.Adopted(s, slot.Ordinal)
		}
	}
}

// enqueue notes a change that the set's status must tell of.
func (c *Controller) enqueue(s *Set) {
	s.changes++
	c.Queue.Add(s.ID)
}

func (c *Controller) setChanged(ev apiserver.SetEvent) {
	s := c.byID[ev.Set]
	if s == nil {
		return
	}
	old := s.Object
	s.Object = ev
	s.Exists = !ev.Deleted
	c.rules.Changed(s, old)
	c.enqueue(s)
}

func (c *Controller) nodesChanged(ev apiserver.NodeEvent) {
	for _, node := range ev.Nodes {
		c.status[node] = ev.Apply(c.status[node])
	}
	for _, s := range c.sets {
		if !s.Exists || ev.Status == cluster.Cordoned {
			continue
		}
		if ev.Status == cluster.Absent && !ev.On {
			c.rules.NodesJoined(s, ev.Nodes)
		}
		c.Queue.Add(s.ID)
	}
}

func (c *Controller) podChanged(ev apiserver.PodEvent) {
	pod := c.pods[ev.Pod]
	if pod == nil {
		return
	}
	s := c.byID[ev.Set]
	defer c.enqueue(s)
	switch ev.Change {
	case apiserver.PodRunning:
		pod.running = true
		pod.node = ev.Node
		return
	case apiserver.PodFinished:
		s.Surplus = append(s.Surplus, pod)
	case apiserver.PodDeleted:
		delete(c.pods, ev.Pod)
		pod.gone = true
		pod.deleting = true
	default:
		pod.deleting = true
	}
	pod.Lost = true
	if pod.Slot.Pod == pod {
		c.Vacate(pod.Slot, "")
		c.Want(s, pod.Slot, ev.At)
	}
}
