package drain

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

const defaultRebootTime = 2 * time.Minute

// upgrade drains, reboots and uncordons nodes in turn. With a surge, it first adds that many nodes like them,
// works on that many more at once, and in the end drains and removes the added ones.
type upgrade struct {
	*actor.Event
	rebootTime time.Duration
	// waiting holds the nodes that have not had their turn, and surge the added ones that are still there.
	waiting, surge []cluster.NodeID
	atOnce, busy   int
	done, total    int
	ended          engine.Time
}

func (o *operator) upgradeEvent(e *actor.Event) (end func(), hit bool) {
	store := o.API.Direct()
	nodes := store.Present(e.Nodes)
	if len(nodes) == 0 {
		return nil, false
	}
	u := &upgrade{Event: e, rebootTime: defaultRebootTime, waiting: nodes, surge: e.Surge, total: len(nodes), ended: engine.Never}
	if e.RebootTime != nil {
		u.rebootTime = *e.RebootTime
	}
	maxUnavailable := 1
	if e.MaxUnavailable != nil {
		maxUnavailable = e.MaxUnavailable.Of(len(nodes), false)
	}
	u.atOnce = max(1, maxUnavailable+len(u.surge))
	o.upgrades = append(o.upgrades, u)
	if len(u.surge) == 0 {
		o.advance(u)
		return nil, true
	}
	store.SetNodePhase(u.surge, state.NodeBooting)
	o.timer.After(u.rebootTime, func() {
		store.SetNodePhase(u.surge, state.NodeReady)
		o.advance(u)
	})
	return nil, true
}

// advance starts on as many nodes as may be out at once.
func (o *operator) advance(u *upgrade) {
	var batch []cluster.NodeID
	for u.busy < u.atOnce && len(u.waiting) > 0 {
		batch = append(batch, u.waiting[0])
		u.waiting = u.waiting[1:]
		u.busy++
	}
	then := o.reboot
	if u.busy == 0 {
		batch = u.surge
		u.surge = nil
		u.busy = len(batch)
		then = o.remove
	}
	if u.busy == 0 {
		u.ended = o.Engine.Now()
	}
	for _, node := range batch {
		o.takeOut(u, node, then)
	}
}

// takeOut cordons and drains a node, does something to it, and uncordons it.
func (o *operator) takeOut(u *upgrade, node cluster.NodeID, then func(u *upgrade, nodes []cluster.NodeID, done func())) {
	store := o.API.Direct()
	nodes := store.Present([]cluster.NodeID{node}) // Another event may have removed it.
	uncordon := store.Cordon(nodes)
	survivors := store.Survivors(nodes)
	var d *drain
	var timeout engine.Event
	isOver := false
	drained := func() {
		if isOver {
			return
		}
		isOver = true
		o.timer.Cancel(&timeout)
		held := d.toEvict
		o.end(d)
		for _, r := range held { // The time is up, so they go whatever their budgets say.
			_ = store.DeletePod(r.pod, record.ReasonEvicted) // It can only fail by being gone already.
		}
		then(u, survivors(), func() {
			uncordon()
			u.busy--
			o.advance(u)
		})
	}
	d = o.begin(nodes, drained)
	if u.DrainTimeout != nil {
		timeout = o.timer.After(*u.DrainTimeout, drained)
	}
}

func (o *operator) reboot(u *upgrade, nodes []cluster.NodeID, done func()) {
	store := o.API.Direct()
	o.actors.PowerChanged(store.Outages.Take(nodes), true)
	survivors := store.Survivors(nodes)
	o.timer.After(u.rebootTime, func() {
		o.actors.PowerChanged(store.Outages.Release(survivors()), false)
		u.done++
		done()
	})
}

func (o *operator) remove(_ *upgrade, nodes []cluster.NodeID, done func()) {
	o.actors.RemoveNodes(nodes)
	done()
}

// longestUpgrade is in seconds. It is NaN if there was none, or if one never ended.
func (o *operator) longestUpgrade() float64 {
	longest := math.NaN()
	for i, u := range o.upgrades {
		if u.ended == engine.Never {
			return math.NaN()
		}
		if took := u.ended.Sub(engine.Time(u.At)).Seconds(); i == 0 || took > longest {
			longest = took
		}
	}
	return longest
}
