// Package nodelifecycle is what the control plane and its operators do about nodes:
// noticing a failure and evicting its pods, and draining within disruption budgets.
//
// Follows pkg/controller/nodelifecycle, pkg/controller/tainteviction and kubectl's drain, v1.37.
package nodelifecycle

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// gracePeriod is how long a node may be silent before it is marked unreachable.
const gracePeriod = 50 * time.Second

// key is a pod to evict or, with no pod, a node to judge.
type key struct {
	node cluster.NodeID
	pod  state.PodRef
}

type lifecycle struct {
	*controller.Controller[key]
	nodes []node
	pods  *state.Column[state.Pod, pod]
	drainer
}

type node struct {
	silentSince engine.Time // or Never
	// unreachableSince is when the node was marked, or Never.
	unreachableSince engine.Time
	// drains counts those under way, of which the last began at drainedAt.
	drains    int
	drainedAt engine.Time
}

// pod is the controller's view of a pod that has neither finished nor begun to go.
type pod struct {
	class  *cluster.Class
	node   cluster.NodeID
	bound  engine.Time
	daemon bool
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller) actor.Hooks {
	c := &lifecycle{nodes: make([]node, len(env.API.Nodes())), pods: state.NewColumn[pod](env.Columns.Pods)}
	for i := range c.nodes {
		c.nodes[i] = node{silentSince: engine.Never, unreachableSince: engine.Never}
	}
	c.Controller = controller.New(env, "node", config, controller.DefaultRetry(), c.sync)
	c.startDrainer()
	env.API.WatchPods("node", apiserver.PodCreated|apiserver.PodBound|apiserver.PodRunning|apiserver.PodEnding, c.podChanged)
	return actor.Hooks{
		Events:       map[scenario.Action]actor.Handler{scenario.Drain: c.drain},
		PowerChanged: c.setSilent,
		Warnings:     c.warnings,
	}
}

// setSilent tells that nodes' heartbeats have stopped, or come back.
func (c *lifecycle) setSilent(nodes []cluster.NodeID, silent bool) {
	for _, id := range nodes {
		c.nodes[id].silentSince = engine.Never
		if silent {
			c.nodes[id].silentSince = c.Engine.Now()
		}
		c.Queue.CancelDelay(key{node: id})
		c.Queue.Add(key{node: id})
	}
}

func (c *lifecycle) podChanged(ev apiserver.PodEvent) {
	p := c.pods.Get(ev.Pod)
	switch {
	case ev.Change == apiserver.PodCreated:
		spec := c.API.PodSpec(ev.Pod)
		*c.pods.Reset(ev.Pod) = pod{class: spec.Class, daemon: spec.Daemon, node: cluster.NoNode}
	case p == nil:
	case ev.Change == apiserver.PodBound:
		p.node, p.bound = ev.Node, ev.At
		if c.nodes[p.node].unreachableSince != engine.Never {
			c.Queue.Add(key{p.node, ev.Pod})
		}
		if c.mustLeave(p) { // the watch told of it late
			c.rounds.Wake()
		}
	case ev.Change == apiserver.PodRunning: // a budget may have room now
	default:
		c.Queue.CancelDelay(key{p.node, ev.Pod})
		c.pods.Drop(ev.Pod)
	}
	c.retryBlocked()
}

func (c *lifecycle) sync(k key, plan *controller.Plan) {
	if k.pod.IsSet() {
		c.evictIfDue(k, plan)
		return
	}
	n, now := &c.nodes[k.node], c.Engine.Now()
	overdue := n.silentSince != engine.Never && now >= n.silentSince.Add(gracePeriod)
	if n.silentSince != engine.Never && !overdue {
		c.Queue.AddAfter(k, n.silentSince.Add(gracePeriod).Sub(now))
	}
	if overdue == (n.unreachableSince != engine.Never) {
		return
	}
	mark := controller.Call(apiserver.Patch, apiserver.Nodes).Serving(func(store *apiserver.Store) error {
		store.UpdateNodes(apiserver.NodeEvent{Nodes: []cluster.NodeID{k.node}, Status: cluster.Unreachable, On: overdue})
		return nil
	})
	plan.Then(mark.OnSuccess(func() { c.marked(k.node, overdue) }))
}

func (c *lifecycle) marked(id cluster.NodeID, unreachable bool) {
	c.nodes[id].unreachableSince = engine.Never
	if unreachable {
		c.nodes[id].unreachableSince = c.Engine.Now()
	}
	for ref, p := range c.pods.All() {
		if p.node == id {
			c.Queue.CancelDelay(key{id, ref})
			c.Queue.Add(key{id, ref})
		}
	}
	c.retryBlocked()
}

func (c *lifecycle) evictIfDue(k key, plan *controller.Plan) {
	p := c.pods.Get(k.pod)
	since := c.nodes[k.node].unreachableSince
	if p == nil || since == engine.Never {
		return
	}
	tolerated, limited := nodematch.UnreachableToleration(p.class.Spec)
	if !limited {
		return
	}
	if left := max(since, p.bound).Add(tolerated).Sub(c.Engine.Now()); left > 0 {
		c.Queue.AddAfter(k, left)
		return
	}
	if p.bound > since { // it tolerates the taint enough to be sent here, and so would each replacement
		c.API.Direct().Withdraw(k.node)
	}
	plan.Then(controller.DeletePod(k.pod, record.ReasonEvicted))
}
