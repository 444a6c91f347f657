package nodelifecycle

import (
	"errors"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
)

// drainRetry is how long kubectl waits before it asks again for an eviction that a budget refused.
const drainRetry = 5 * time.Second

// drainer is kubectl drain. It is the scenario's own doing, so its calls are not throttled.
type drainer struct {
	round     *engine.Action[struct{}]
	next      engine.Event
	lastRound engine.Time
	// blocked counts the pods that the last round had to leave.
	blocked int
}

func (c *Controller) startDrainer() {
	c.round = engine.NewAction(c.Engine, func(struct{}) { c.drainRound() })
	c.API.WatchSets("drain", func(apiserver.SetEvent) { c.retryBlocked() })
}

// SetDraining begins or ends a drain of nodes, which must be cordoned.
func (c *Controller) SetDraining(nodes []cluster.NodeID, on bool) {
	for _, id := range nodes {
		if n := &c.nodes[id]; on {
			n.drains, n.drainedAt = n.drains+1, c.Engine.Now()
		} else {
			n.drains--
		}
	}
	c.drainRound()
}

// BlockedByBudgets counts the pods that a drain still waits for.
func (c *Controller) BlockedByBudgets() int { return c.blocked }

// mustLeave holds for the pods that a drain found on its node. It lists them only once, so a
// replacement that tolerates the cordon and comes back is left alone.
func (c *Controller) mustLeave(p *pod) bool {
	return p.node != cluster.NoNode && !p.daemon && c.nodes[p.node].drains > 0 && p.bound < c.nodes[p.node].drainedAt
}

// retryBlocked follows a change. Retries happen only then, since no other could succeed.
func (c *Controller) retryBlocked() {
	if c.blocked > 0 {
		c.drainSoon()
	}
}

func (c *Controller) drainSoon() {
	if !c.round.Pending(c.next) {
		c.next = c.round.At(c.lastRound.Add(c.Engine.Now().Sub(c.lastRound).Truncate(drainRetry)+drainRetry), struct{}{})
	}
}

func (c *Controller) drainRound() {
	c.lastRound, c.blocked = c.Engine.Now(), 0
	for ref, p := range c.pods.All() {
		if !c.mustLeave(p) {
			continue
		}
		if errors.Is(c.API.Direct().EvictPod(ref), apiserver.ErrConflict) {
			c.blocked++
			continue
		}
		c.Queue.CancelDelay(key{p.node, ref})
		c.pods.Drop(ref)
	}
}
