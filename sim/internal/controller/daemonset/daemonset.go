// Package daemonset is the DaemonSet controller. A set has a slot for each node that it selects and tolerates.
//
// Follows pkg/controller/daemon, v1.37.
package daemonset

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

type daemonSets struct{ *replicas.Controller }

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	c := &daemonSets{}
	c.Controller = replicas.Start(env, "daemonset", config, work.DaemonSets, c)
	return actor.Hooks{}
}

func (c *daemonSets) Adopted(*replicas.Set, int) {}

func (c *daemonSets) NodesJoined(s *replicas.Set, nodes []cluster.NodeID) {
	for _, node := range nodes {
		c.cover(s, node, c.Engine.Now())
	}
}

func (c *daemonSets) NewPod(s *replicas.Set, slot *replicas.Slot) state.PodSpec {
	pod := s.Draw(slot.Ordinal, slot.Made)
	pod.Daemon = true
	pod.Home = cluster.NodeID(slot.Ordinal)
	return pod
}

func (c *daemonSets) Changed(s *replicas.Set, old apiserver.SetEvent) {
	if !s.Exists {
		c.Shrink(s, 0)
		return
	}
	if isNew := old.Set == 0; isNew {
		for node := range cluster.NodeID(len(c.API.Nodes())) {
			if c.IsPresent(node) {
				c.cover(s, node, s.Object.At)
			}
		}
	}
}

func (c *daemonSets) cover(s *replicas.Set, id cluster.NodeID, since engine.Time) {
	node := &c.API.Nodes()[id]
	if nodematch.Selects(s.Spec)(node) && !nodematch.Repels(node.Taints, s.Spec) {
		c.AddSlot(s, int(id), since)
	}
}

func (c *daemonSets) Sync(s *replicas.Set, plan *controller.Plan) {
	// Nothing is lost by replacing a pod that is not available.
	isFree := func(pod *replicas.Pod) bool { return c.Health(pod) < replicas.Available }
	c.RollInPlace(s, s.MaxUnavailable(len(s.Slots), true), isFree)
	plan.Then(c.Deletions(s)...)
	var creations []controller.Request
	for _, slot := range s.Slots {
		if c.MayCreate(s, slot, slot.PreviousInTheWay(), len(creations)) {
			creations = append(creations, c.Creation(slot))
		}
	}
	plan.SlowStart(creations)
}
