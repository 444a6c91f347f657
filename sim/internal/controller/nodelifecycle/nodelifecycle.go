// Package nodelifecycle is what the control plane does about nodes that fail or go: it marks them unreachable,
// taints them at a pace that suits their zone, and evicts or collects their pods.
//
// Follows pkg/controller/nodelifecycle, pkg/controller/tainteviction and pkg/controller/podgc, v1.37.
package nodelifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// gracePeriod is how long a node may be silent before it is marked unreachable.
// The real time is 40 to 55 s, by the phases of its heartbeat and of the controller's loop.
const gracePeriod = 50 * time.Second

type lifecycle struct {
	*controller.Controller[cluster.NodeID]
	evictor *controller.Controller[state.PodRef]
	nodes   []node
	pods    *state.Map[state.Pod, pod]
	overdue *engine.Action[cluster.NodeID]
	zones
	podCollector
}

type node struct {
	zone *zone
	// counts is set while it is part of its zone's health.
	counts bool
	timer  engine.Event
	// isSilent is set once the controller has noticed, and isMarked once the API server says so.
	isSilent, isMarked bool
	isGone             bool
	// taintedAt is when it got the NoExecute taint, or engine.Never.
	taintedAt engine.Time
	pods      []state.PodRef
}

// pod is the controller's view of a pod that has a node.
type pod struct {
	spec             *corev1.PodSpec
	node             cluster.NodeID
	bound            engine.Time
	isReady, isGoing bool
}

// Start adds the controllers to a run.
func Start(env apiserver.Env, config scenario.Controller) actor.Hooks {
	c := &lifecycle{nodes: make([]node, len(env.API.Nodes())), pods: state.NewMap[pod](env.Columns.Pods)}
	c.Controller = controller.New(env, "node", config, controller.DefaultRetry(), c.syncNode)
	c.evictor = controller.NewUnlisted(env, "taint eviction", config, controller.DefaultRetry(), c.evictIfDue)
	c.overdue = engine.NewAction(env.Engine, func(id cluster.NodeID) { c.setSilent(id, true) }, engine.Driving)
	c.startZones()
	c.startPodCollector(config)
	const changes = apiserver.PodBound | apiserver.PodRunning | apiserver.PodReadiness | apiserver.PodEnding
	env.API.WatchPods("node", changes, c.podChanged)
	env.API.WatchNodes("node", c.nodesChanged)
	return actor.Hooks{PowerChanged: c.heartbeatsChanged}
}

// heartbeatsChanged stands for the nodes' leases, which are not played one by one.
func (c *lifecycle) heartbeatsChanged(nodes []cluster.NodeID, stopped bool) {
	for _, id := range nodes {
		n := &c.nodes[id]
		c.overdue.Cancel(&n.timer)
		if stopped {
			n.timer = c.overdue.After(gracePeriod, id)
		} else if n.isSilent {
			c.setSilent(id, false)
		}
	}
}

func (c *lifecycle) setSilent(id cluster.NodeID, silent bool) {
	n := &c.nodes[id]
	c.countInZone(n, -1)
	n.isSilent = silent
	c.countInZone(n, 1)
	if silent {
		n.zone.toTaint = append(n.zone.toTaint, id)
	} else {
		c.untaint(id)
	}
	c.Queue.Add(id)
}

func (c *lifecycle) nodesChanged(ev apiserver.NodeEvent) {
	if ev.Status != cluster.Absent {
		return
	}
	for _, id := range ev.Nodes {
		n := &c.nodes[id]
		c.countInZone(n, -1)
		n.zone = c.zoneOf(&c.API.Nodes()[id]) // The slot may have a new shape.
		n.counts = !ev.On && !isExcluded(&c.API.Nodes()[id])
		n.isGone = ev.On
		if ev.On {
			c.overdue.Cancel(&n.timer)
			n.isSilent = false
			n.isMarked = false
			c.untaint(id)
			c.collectSoon(id)
		}
		c.countInZone(n, 1)
	}
}

func (c *lifecycle) podChanged(ev apiserver.PodEvent) {
	if ev.Node == cluster.NoNode {
		return
	}
	n := &c.nodes[ev.Node]
	if ev.Change == apiserver.PodBound {
		*c.pods.Ensure(ev.Pod) = pod{spec: c.API.PodSpec(ev.Pod).Class.Spec, node: ev.Node, bound: ev.At}
		n.pods = append(n.pods, ev.Pod)
		if n.taintedAt != engine.Never {
			c.evictor.Queue.Add(ev.Pod)
		}
	}
	p := c.pods.Get(ev.Pod)
	if p == nil {
		return
	}
	p.isReady = ev.Ready
	if n.isGone {
		c.noteOrphan(ev)
	}
	if ev.Change == apiserver.PodDeleting || ev.Change == apiserver.PodDeleted {
		p.isGoing = true
		c.evictor.Queue.CancelDelay(ev.Pod)
	}
	if ev.Change == apiserver.PodDeleted {
		n.pods = slices.DeleteFunc(n.pods, func(ref state.PodRef) bool { return ref == ev.Pod })
		c.pods.Drop(ev.Pod)
	}
}

// syncNode writes a node's condition and its NoSchedule taint, and then takes its pods out of their Services.
func (c *lifecycle) syncNode(id cluster.NodeID, plan *controller.Plan) {
	n := &c.nodes[id]
	silent := n.isSilent
	if silent != n.isMarked {
		mark := controller.Call(apiserver.Patch, apiserver.Nodes).Serving(func(store *apiserver.Store) error {
			store.UpdateNodes(apiserver.NodeEvent{Nodes: []cluster.NodeID{id}, Status: cluster.Unreachable, On: silent})
			return nil
		})
		plan.Then(mark.OnSuccess(func() { n.isMarked = silent }))
	}
	for _, ref := range n.pods {
		if silent && c.pods.Get(ref).isReady {
			plan.Then(controller.Call(apiserver.Update, apiserver.Pods).Serving(func(store *apiserver.Store) error {
				return store.MarkPodNotReady(ref)
			}))
		}
	}
}
