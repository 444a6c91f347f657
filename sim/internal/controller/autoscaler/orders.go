package autoscaler

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Follows pkg/clusterstate and pkg/utils/backoff.

// order is a machine that has not joined yet.
type order struct {
	node  cluster.NodeID
	group *group
	// errorAt is when the cloud will report that it has failed, or engine.Forever.
	errorAt engine.Time
	// The order times out at timeoutAt. The machine is deleted at deleteAt, which counts from when the cloud listed it.
	timeoutAt, deleteAt engine.Time
}

// backoff keeps a group from being tried after a failure.
type backoff struct {
	backoffEnd, lastFailure engine.Time
	duration                time.Duration
}

func (a *autoscaler) placeOrders(plan []option) {
	now := a.Engine.Now()
	for _, o := range plan {
		g := o.group
		if a.hasHadSetback {
			a.hasHadSetback = false
			a.countRepeat()
		}
		stockout := a.cloud.Stockout(&a.Nodes()[g.Members[len(g.Members)-1]])
		if fleet.IsRefused(stockout) {
			a.log.Decided(record.ScalingRefused, g.pool.Name, o.nodes, "the cloud refused the order%s", g.inZone())
			a.backOff(g)
			a.ticker.Wake()
			continue
		}
		slots := a.freeSlots(g, o.nodes)
		for _, id := range slots {
			a.order(g, id, stockout)
		}
		a.Expect(slots)
		a.log.Decided(record.ScalingAdd, g.pool.Name, len(slots), "unschedulable pods%s: %d", g.inZone(), len(o.pods))
		a.holdRemovals(now.Add(a.config.DelayAfterAdd))
		a.acted()
	}
}

func (g *group) inZone() string {
	if g.Zone == "" {
		return ""
	}
	return ", for zone " + g.Zone
}

func (a *autoscaler) order(g *group, id cluster.NodeID, stockout *actor.Event) {
	now := a.Engine.Now()
	limit := now.Add(a.config.MaxNodeProvisionTime)
	o := &order{node: id, group: g, errorAt: engine.Forever, timeoutAt: limit, deleteAt: limit}
	a.cloud.Order(id)
	switch {
	case stockout == nil:
		a.cloud.Deliver(id, g.pool.BootTime)
	case stockout.Failure == scenario.FailWithError:
		o.errorAt = now.Add(g.pool.BootTime)
	default:
		o.deleteAt = limit.Add(stockout.ListedAfter)
	}
	a.orders = append(a.orders, o)
	a.setKnown(id, true)
	a.setExists(id, true)
	a.log.SetIdle(id, 1)
	a.log.Keep(id, record.KeptBooting)
}

// checkOrders gives up on the machines that have failed, or are late.
func (a *autoscaler) checkOrders() {
	now := a.Engine.Now()
	type cancellation struct {
		group *group
		why   string
	}
	var cancelled []cancellation
	a.orders = slices.DeleteFunc(a.orders, func(o *order) bool {
		switch {
		case !a.cloud.IsBooting(o.node): // The news that it has joined is on its way.
			return false
		case now >= o.errorAt:
			a.backOff(o.group)
			cancelled = append(cancelled, cancellation{o.group, "the cloud reported an error"})
		// A machine that the cloud listed at once is replaced with no backoff. One that its pool's min needs is left to come.
		case now >= o.deleteAt && o.group.pool.size > o.group.pool.Min:
			cancelled = append(cancelled, cancellation{o.group, "it never registered"})
		case now >= o.timeoutAt:
			o.timeoutAt = engine.Forever
			a.backOff(o.group)
			a.stopExpecting(o.node)
			fallthrough
		default:
			a.ticker.WakeBy(min(o.errorAt, o.timeoutAt))
			if now < o.deleteAt {
				a.ticker.WakeBy(o.deleteAt)
			}
			return false
		}
		a.stopExpecting(o.node)
		a.setExists(o.node, false)
		a.cloud.Delete(o.node)
		a.hasHadSetback = true
		return true
	})
	for len(cancelled) > 0 {
		first := cancelled[0]
		rest := slices.DeleteFunc(slices.Clone(cancelled), func(c cancellation) bool { return c == first })
		a.log.Decided(record.ScalingRefused, first.group.pool.Name, len(cancelled)-len(rest), "%s%s", first.why, first.group.inZone())
		cancelled = rest
	}
}

func (a *autoscaler) stopExpecting(id cluster.NodeID) {
	a.Forget(id)
	a.setKnown(id, false)
}

// backOff doubles the wait with each failure that comes after the last wait has ended.
func (a *autoscaler) backOff(g *group) {
	now := a.Engine.Now()
	switch {
	case g.duration == 0 || now.Sub(g.lastFailure) > a.config.BackoffReset:
		g.duration = a.config.InitialBackoff
	case now >= g.backoffEnd:
		g.duration = engine.Backoff{First: g.duration, Max: a.config.MaxBackoff}.After(2)
	}
	g.lastFailure = now
	g.backoffEnd = now.Add(g.duration)
	a.hasHadSetback = true
}
