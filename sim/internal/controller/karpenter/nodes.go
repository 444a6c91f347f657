package karpenter

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// Follows state/cluster.go and statenode.go, nodeclaim/podevents and nodeclaim/expiration.

// inventory is the nodes that Karpenter knows of.
type inventory struct {
	nodes  []*node // by slot
	byName []*node
	// owned has the nodes that are Karpenter's own without being launched by it, until they join.
	owned map[cluster.NodeID]workload.OwnedNode
	// touched lists the nodes that have changed since the last snapshot.
	touched        []*node
	daemonsVersion int
	snapshot       []*fit.Node // a buffer
	waiting        []*fleet.Pod
}

// node is a Node, a NodeClaim or both.
type node struct {
	fit.Node
	// kind is nil if its type is not known.
	kind *workload.InstanceType
	// sortKey stands for its name. The names of real machines are in no order, and so that of a launched one is drawn.
	sortKey string

	isTouched bool
	// knowsMovable is set while what the solver was told of its movable pods holds.
	knowsMovable bool
	// cost is that of disrupting it, and hasGuards is set if one of its pods has a budget or do-not-disrupt.
	cost      float64
	hasGuards bool
	// worth is its price over that cost, and isExempt is set if it has do-not-disrupt itself.
	worth    float64
	isExempt bool

	// quietSince is when it was initialised, or last had a pod event.
	quietSince  engine.Time
	hasPodEvent bool
	nomination
	taintedAt engine.Time

	// command is the consolidation that waits for it as a replacement.
	command *command
	drain   *drain
	// deadline is when it is given up if it has not registered.
	expiry, deadline engine.Event
}

func (k *karpenter) startInventory() {
	k.nodes = make([]*node, len(k.Nodes()))
	k.owned = map[cluster.NodeID]workload.OwnedNode{}
	for _, owned := range k.spec.Owned {
		k.owned[owned.Node] = owned
	}
	for id := range cluster.NodeID(len(k.nodes)) {
		if k.Status(id)&cluster.Absent == 0 {
			k.Joined(id, true)
		}
	}
}

// Joined implements fleet.Listener.
func (k *karpenter) Joined(id cluster.NodeID, joined bool) {
	n := k.nodes[id]
	switch {
	case !joined && n != nil && n.IsInitialized:
		k.forget(n)
	case joined && n != nil:
		k.initialize(n)
	case joined && k.cloud.IsRunning(id):
		k.adopt(id)
	}
}

func (k *karpenter) adopt(id cluster.NodeID) {
	n := k.addNode(id, k.Nodes()[id].Name)
	owned, isOwned := k.owned[id]
	if isOwned {
		i := slices.IndexFunc(k.solver.Pools, func(p *fit.Pool) bool { return p.NodePool == owned.Pool })
		k.own(n, k.solver.Pools[i], owned.Type, owned.Age)
	}
	k.initialize(n)
	if owned.Quiet != nil {
		n.quietSince = engine.Time(-*owned.Quiet)
	}
}

func (k *karpenter) addNode(id cluster.NodeID, sortKey string) *node {
	n := &node{Node: fit.Node{Node: &k.Nodes()[id], ID: id}, sortKey: sortKey}
	n.isExempt = n.Annotations[annotation.DoNotDisrupt] == "true"
	k.nodes[id] = n
	i, _ := slices.BinarySearchFunc(k.byName, sortKey, func(n *node, key string) int { return cmp.Compare(n.sortKey, key) })
	k.byName = slices.Insert(k.byName, i, n)
	k.markUnconsolidated()
	k.Changed(id)
	return n
}

// own gives a node its NodeClaim.
func (k *karpenter) own(n *node, pool *fit.Pool, kind *workload.InstanceType, age time.Duration) {
	n.Owner = pool
	n.kind = kind
	n.Capacity = n.Allocatable
	if kind != nil {
		n.Capacity = kind.Capacity
		k.countMachine(kind, 1)
	}
	if pool.ExpireAfter != nil {
		n.expiry = k.background.After(max(0, *pool.ExpireAfter-age), func() {
			k.noteRepeat()
			k.terminate(n, "expired")
		})
	}
	k.log.SetIdle(n.ID, 1)
	k.log.Keep(n.ID, record.KeptBooting)
}

func (k *karpenter) initialize(n *node) {
	n.IsInitialized = true
	n.quietSince = k.Engine.Now()
	k.timer.Cancel(&n.deadline)
	k.markUnconsolidated()
	if n.Owner != nil {
		k.log.Keep(n.ID, record.KeptByParallelism)
	}
	if n.command != nil {
		k.replacementIsReady(n.command)
	}
}

func (k *karpenter) forget(n *node) {
	k.nodes[n.ID] = nil
	k.byName = slices.DeleteFunc(k.byName, func(other *node) bool { return other == n })
	k.background.Cancel(&n.expiry)
	k.timer.Cancel(&n.deadline)
	k.endDrain(n)
	k.setDeleting(n, false)
	if n.kind != nil {
		k.countMachine(n.kind, -1)
	}
	if n.command != nil {
		k.abandon(n.command)
	}
	k.log.Gone(n.ID, k.cloud.Name(n.ID))
	k.noteRemoval()
	k.markUnconsolidated()
	k.Changed(cluster.NoNode)
}

func (k *karpenter) exists(n *node) bool { return k.nodes[n.ID] == n }

func (k *karpenter) touch(id cluster.NodeID) {
	n := k.nodes[id]
	if n == nil {
		return
	}
	if !n.isTouched {
		n.isTouched = true
		k.touched = append(k.touched, n)
	}
	if n.Owner != nil {
		share := func(r cluster.Resource) float64 {
			return float64(k.Use(id, r).Requested) / float64(max(1, n.Allocatable[r]))
		}
		k.log.SetIdle(id, max(0, 1-max(share(cluster.CPU), share(cluster.Memory), share(cluster.GPU))))
	}
}

// notePodEvent keeps at most one in ten seconds.
func (n *node) notePodEvent(at engine.Time) {
	if at == 0 { // An import's pods only seem to come then, and for the others it changes nothing.
		return
	}
	if !n.hasPodEvent || at.Sub(n.quietSince) >= 10*time.Second {
		n.hasPodEvent = true
		n.quietSince = at
	}
}

// settledAt is when a node's consolidateAfter runs out.
func (n *node) settledAt() engine.Time {
	if n.Owner == nil || n.Owner.ConsolidateAfter == nil || !n.IsInitialized {
		return 0
	}
	return n.quietSince.Add(*n.Owner.ConsolidateAfter)
}

// takeSnapshot readies the solver for passes at this instant.
func (k *karpenter) takeSnapshot() {
	if k.daemonsVersion != k.DaemonsVersion {
		k.daemonsVersion = k.DaemonsVersion
		k.solver.SetDaemons(k.Daemons())
		for _, n := range k.byName {
			k.touch(n.ID)
		}
	}
	for _, n := range k.touched {
		k.refresh(n)
	}
	k.touched = k.touched[:0]

	k.snapshot = k.snapshot[:0]
	k.waiting = k.waiting[:0]
	var booting []*fit.Node
	now := k.Engine.Now()
	for _, n := range k.byName {
		n.IsSettling = now < n.settledAt()
		if n.IsInitialized {
			k.snapshot = append(k.snapshot, &n.Node)
		} else {
			booting = append(booting, &n.Node)
		}
		if n.IsDeleting {
			k.waiting = k.appendMovable(k.waiting, n)
		}
	}
	k.snapshot = append(k.snapshot, booting...)
	for _, p := range k.Pending {
		if k.isProvisionable(p) {
			k.waiting = append(k.waiting, p)
		}
	}
	k.solver.Snapshot(k.snapshot)
	k.solver.SetWaiting(k.waiting)
}

func (k *karpenter) isProvisionable(p *fleet.Pod) bool {
	return p.Nominee == cluster.NoNode && !k.solver.Ignores(p) && (len(p.Claims) == 0 && p.Blocked == "" || k.Resolve(p))
}

func (k *karpenter) refresh(n *node) {
	n.isTouched = false
	n.knowsMovable = false
	n.Pods = k.PodsOn(n.ID)
	n.Status = k.Status(n.ID)
	n.cost = 1
	n.hasGuards = false
	for _, p := range n.Pods {
		if k.isReschedulable(p) {
			n.cost += evictionCost(p)
		}
		n.hasGuards = n.hasGuards || len(p.Budgets) > 0 || len(p.Annotations) > 0
	}
	n.worth = n.Price / n.cost
	k.solver.Refresh(&n.Node)
}

func evictionCost(p *fleet.Pod) float64 {
	cost := 1 + float64(p.Priority)/(1<<25)
	if text, has := p.Annotations[corev1.PodDeletionCost]; has {
		deletionCost, _ := strconv.ParseFloat(text, 64) // As upstream, a bad one is 0.
		cost += deletionCost / (1 << 27)
	}
	return min(max(cost, 0), 10)
}
