package nodelifecycle

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

func (c *lifecycle) taint(id cluster.NodeID) {
	c.nodes[id].taintedAt = c.Engine.Now()
	for _, ref := range c.nodes[id].pods {
		c.evictor.Queue.Add(ref)
	}
}

// untaint calls off the evictions that have not happened yet.
func (c *lifecycle) untaint(id cluster.NodeID) {
	c.nodes[id].taintedAt = engine.Never
	for _, ref := range c.nodes[id].pods {
		c.evictor.Queue.CancelDelay(ref)
	}
}

// evictIfDue deletes a pod whose toleration of its node's taint has run out. No disruption budget has a say in that.
func (c *lifecycle) evictIfDue(ref state.PodRef, plan *controller.Plan) {
	p := c.pods.Get(ref)
	if p == nil || p.isGoing {
		return
	}
	taintedAt := c.nodes[p.node].taintedAt
	tolerated, isLimited := nodematch.UnreachableToleration(p.spec)
	if taintedAt == engine.Never || !isLimited {
		return
	}
	if left := max(taintedAt, p.bound).Add(tolerated).Sub(c.Engine.Now()); left > 0 {
		c.evictor.Queue.AddAfter(ref, left)
		return
	}
	if p.bound > taintedAt { // It tolerates the taints enough to be sent here, and so would each replacement.
		c.API.Direct().Withdraw(p.node)
	}
	plan.Then(controller.Call(apiserver.Get, apiserver.Pods))
	plan.Then(controller.Call(apiserver.Patch, apiserver.Pods))
	plan.Then(controller.DeletePod(ref, record.ReasonEvicted))
}
