package fleet

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// Cloud starts and deletes machines. It is part of the outside world, and so acts on the true state.
type Cloud struct {
	apiserver.Env
	cluster   *state.Cluster
	actors    *actor.List
	boot      *engine.Action[cluster.NodeID]
	booting   map[cluster.NodeID]engine.Event
	stockouts []*actor.Event
	// lostClaims holds the claims whose volumes went with each slot's last machine.
	lostClaims map[cluster.NodeID][]state.ClaimRef
}

// NewCloud returns a cloud.
func NewCloud(env apiserver.Env, c *state.Cluster, actors *actor.List) *Cloud {
	cloud := &Cloud{
		Env:        env,
		cluster:    c,
		actors:     actors,
		booting:    map[cluster.NodeID]engine.Event{},
		lostClaims: map[cluster.NodeID][]state.ClaimRef{},
	}
	cloud.boot = engine.NewAction(env.Engine, cloud.deliver)
	return cloud
}

// BeginStockout is the handler of that event.
func (c *Cloud) BeginStockout(e *actor.Event) (end func(), hit bool) {
	c.stockouts = append(c.stockouts, e)
	return func() {
		c.stockouts = slices.DeleteFunc(c.stockouts, func(other *actor.Event) bool { return other == e })
	}, true
}

// Stockout returns the newest event that makes an order for such a machine fail, or nil.
func (c *Cloud) Stockout(machine *cluster.Node) *actor.Event {
	for _, e := range slices.Backward(c.stockouts) {
		if e.Covers(machine) {
			return e
		}
	}
	return nil
}

// IsRefused reports whether a stockout has the cloud say no at once.
func IsRefused(stockout *actor.Event) bool {
	return stockout != nil && stockout.Failure != scenario.FailWithError && stockout.Failure != scenario.FailSilently
}

// Reshape describes a free slot anew, unless some cache still counts a pod on it.
func (c *Cloud) Reshape(node cluster.NodeID, shape cluster.Node) bool {
	if !c.cluster.CanReshape(node) {
		return false
	}
	c.cluster.Reshape(node, shape)
	return true
}

// IsFree reports whether a slot can take a new machine. Nothing may be left that points at its last one.
func (c *Cloud) IsFree(node cluster.NodeID) bool {
	if c.cluster.Phase(node) != state.NodeAbsent {
		return false
	}
	if c.cluster.Life(node) == 0 {
		return true
	}
	lost, isKnown := c.lostClaims[node]
	if !isKnown {
		lost = c.cluster.Claims.Select(func(claim *state.Claim) bool { return claim.LiesOn(node) })
		c.lostClaims[node] = lost
	}
	exists := func(ref state.ClaimRef) bool { return c.cluster.Claims.Get(ref) != nil }
	return !slices.ContainsFunc(lost, exists) && len(c.cluster.PodsOn(node)) == 0
}

// Order starts the bill of a machine. It joins the cluster only if Deliver follows.
func (c *Cloud) Order(node cluster.NodeID) {
	delete(c.lostClaims, node)
	c.API.Direct().SetNodePhase([]cluster.NodeID{node}, state.NodeBooting)
}

// Deliver has a machine join once it has booted.
func (c *Cloud) Deliver(node cluster.NodeID, bootTime time.Duration) {
	c.booting[node] = c.boot.After(bootTime, node)
}

func (c *Cloud) deliver(node cluster.NodeID) {
	delete(c.booting, node)
	nodes := []cluster.NodeID{node}
	c.API.Direct().SetNodePhase(nodes, state.NodeReady)
	c.actors.PowerChanged(nodes, false) // A late binding may have sent a pod to the slot.
	if c.cluster.Life(node) > 1 && len(c.cluster.Disks(node)) > 0 {
		c.actors.DisksChanged(node)
	}
}

// IsBooting reports whether a machine has been ordered, and has not come up.
func (c *Cloud) IsBooting(node cluster.NodeID) bool {
	return c.cluster.Phase(node) == state.NodeBooting
}

// Delete removes a machine, whether or not it has come up.
func (c *Cloud) Delete(node cluster.NodeID) {
	store := c.API.Direct()
	nodes := []cluster.NodeID{node}
	if !c.IsBooting(node) {
		c.actors.RemoveNodes(store.Present(nodes))
		return
	}
	boot := c.booting[node]
	c.boot.Cancel(&boot)
	delete(c.booting, node)
	store.SetNodePhase(nodes, state.NodeAbsent)
}

// Name names the machine in a slot.
func (c *Cloud) Name(node cluster.NodeID) string { return c.cluster.NodeName(node) }

// IsRunning reports whether a machine has come up, and has not been removed.
func (c *Cloud) IsRunning(node cluster.NodeID) bool { return c.cluster.Phase(node) >= state.NodeReady }

// IsAllThatGoesOn reports whether the run would end, if only machines stopped coming and going.
func (c *Cloud) IsAllThatGoesOn() bool { return !c.CutOff && c.actors.OnlyServicesAreLeft(c.cluster) }
