package nodelifecycle

import (
	"errors"
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// drainRetry is how long kubectl waits before it asks again for an eviction that a budget refused.
const drainRetry = 5 * time.Second

// drainer is kubectl drain. It is the scenario's own doing, so its calls are not throttled.
type drainer struct {
	rounds *controller.Ticker
	// blocked counts the pods that the last round had to leave.
	blocked int
}

func (c *lifecycle) startDrainer() {
	c.rounds = controller.NewTicker(c.Engine, drainRetry, c.drainRound)
	c.API.WatchSets("drain", func(apiserver.SetEvent) { c.retryBlocked() })
}

// drain handles the event of that name.
func (c *lifecycle) drain(e *actor.Event) (end func(), hit bool) {
	nodes := c.API.Direct().Present(e.Nodes)
	uncordon := c.API.Direct().Cordon(nodes)
	for _, id := range nodes {
		n := &c.nodes[id]
		n.drains++
		n.drainedAt = c.Engine.Now()
		if n.drains == 1 {
			c.API.Direct().SetNodePhase([]cluster.NodeID{id}, state.NodeDraining)
		}
	}
	c.rounds.PassNow()
	return func() {
		uncordon()
		for _, id := range nodes {
			n := &c.nodes[id]
			n.drains--
			if n.drains == 0 {
				c.API.Direct().SetNodePhase([]cluster.NodeID{id}, state.NodeReady)
			}
		}
		c.rounds.PassNow()
	}, len(nodes) > 0
}

func (c *lifecycle) warnings(*record.Result) []string {
	if c.blocked == 0 {
		return nil
	}
	return []string{
		fmt.Sprintf("a drain had not finished by the end: disruption budgets held %d pods on its nodes", c.blocked),
	}
}

// mustLeave holds for the pods that a drain found on its node. It lists them only once, so a
// replacement that tolerates the cordon and comes back is left alone.
func (c *lifecycle) mustLeave(p *pod) bool {
	return p.node != cluster.NoNode && !p.daemon && c.nodes[p.node].drains > 0 && p.bound < c.nodes[p.node].drainedAt
}

// retryBlocked follows a change. Retries happen only then, since no other could succeed.
func (c *lifecycle) retryBlocked() {
	if c.blocked > 0 {
		c.rounds.Wake()
	}
}

func (c *lifecycle) drainRound() (again bool) {
	c.blocked = 0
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
	return false
}
