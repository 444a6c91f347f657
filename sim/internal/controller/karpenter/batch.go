package karpenter

import (
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
)

// Follows provisioning/batcher.go, controller.go and provisioner.go.

// retrigger is how often a pod that still waits, or a node that is still tainted, asks for a batch.
const retrigger = 10 * time.Second

// batcher gathers the triggers of a launch pass. Those that repeat have no timers: their times follow from the first.
type batcher struct {
	opened, lastTrigger engine.Time
	// inBatch holds the pods that have triggered the open batch by being marked. It is nil while none is open.
	inBatch map[*fleet.Pod]bool
	// next opens a batch, or closes the one that is open.
	next engine.Event
	// awaited lists the nodes on which the last pass expects pods, for as long as another pass would say the same.
	awaited  []*node
	lastPass engine.Time
}

// nomination keeps a node from being disrupted while pods are expected on it.
type nomination struct {
	nominatedUntil engine.Time
	isAwaited      bool
}

// Marked implements fleet.Listener.
func (k *karpenter) Marked(p *fleet.Pod) {
	if p.Nominee != cluster.NoNode || k.inBatch[p] {
		return
	}
	k.trigger()
	k.inBatch[p] = true
	if p.Marked >= k.opened-engine.Time(retrigger) && !k.standsStill() {
		k.Waits.AwaitNode(p.Ref, true) // The pass will say if no node can help.
	}
}

func (k *karpenter) trigger() {
	k.lastTrigger = k.Engine.Now()
	if k.inBatch != nil {
		return
	}
	k.opened = k.lastTrigger
	k.inBatch = map[*fleet.Pod]bool{}
	k.timer.Cancel(&k.next)
	k.next = k.timer.At(k.closesAt(), k.closeIfIdle)
}

func (k *karpenter) closesAt() engine.Time {
	return min(k.opened.Add(k.spec.BatchMax), k.lastTrigger.Add(k.spec.BatchIdle))
}

// repeats calls visit with the first time from some instant on at which each waiting pod and tainted node triggers again.
func (k *karpenter) repeats(from engine.Time, visit func(engine.Time)) {
	firstOf := func(since engine.Time) engine.Time {
		return since.Add(max(0, from.Sub(since)-1).Truncate(retrigger) + retrigger)
	}
	for _, p := range k.Pending {
		if p.Nominee == cluster.NoNode && !k.inBatch[p] {
			visit(firstOf(p.Marked))
		}
	}
	for _, n := range k.deleting {
		visit(firstOf(n.taintedAt))
	}
}

func (k *karpenter) closeIfIdle() {
	now := k.Engine.Now()
	k.repeats(k.opened, func(at engine.Time) {
		if at <= now {
			k.lastTrigger = max(k.lastTrigger, at)
		}
	})
	if now < k.closesAt() {
		k.next = k.timer.At(k.closesAt(), k.closeIfIdle)
		return
	}
	k.inBatch = nil
	if !k.hasStalled() {
		k.provision()
	}
}

// wakeBatcher follows a change, after which a pass may have another outcome.
func (k *karpenter) wakeBatcher() {
	now := k.Engine.Now()
	for _, n := range k.awaited {
		// The passes that were left out have renewed its nomination.
		n.nominatedUntil = n.nominatedUntil.Add(now.Sub(k.lastPass).Truncate(retrigger))
		n.isAwaited = false
	}
	k.awaited = k.awaited[:0]
	if len(k.Pending)+len(k.deleting) == 0 || k.timer.Pending(k.next) {
		return
	}
	first := engine.Forever
	k.repeats(now+1, func(at engine.Time) { first = min(first, at) })
	if first != engine.Forever {
		k.next = k.timer.At(first, k.trigger)
	}
}

func (k *karpenter) nominate(n *node) {
	n.nominatedUntil = k.Engine.Now().Add(max(2*k.spec.BatchMax, retrigger))
}

func (k *karpenter) provision() {
	k.takeSnapshot()
	k.lastPass = k.Engine.Now()
	result := k.solver.Launch()
	k.explainWaits(result)
	for _, placed := range result.OnNodes {
		n := k.nodes[placed.Node.ID]
		k.nominate(n)
		if !n.isAwaited {
			n.isAwaited = true
			k.awaited = append(k.awaited, n)
		}
	}
	most := typesOffered
	if k.report != nil {
		most = fit.MostOptions
	}
	var orders []order
	for _, claim := range result.Claims {
		orders = append(orders, order{claim, claim.Options(anyPrice, most)})
	}
	if k.report != nil && len(orders)+len(result.Unplaced) > 0 {
		k.reportLaunch(result, orders)
	}
	for _, o := range orders {
		k.launch(o, fmt.Sprintf("unschedulable or displaced pods: %d", len(o.Pods)))
	}
}

// explainWaits tells which of the pending pods wait for a machine.
func (k *karpenter) explainWaits(result *fit.Result) {
	isHelped := make(map[*fleet.Pod]bool, len(k.Pending))
	for _, placed := range result.OnNodes {
		isHelped[placed.Pod] = !placed.Node.IsInitialized
	}
	k.noteExpected(result.OnNodes)
	for _, claim := range result.Claims {
		for _, p := range claim.Pods {
			isHelped[p] = true
		}
	}
	for _, p := range result.Unplaced {
		isHelped[p] = k.noteUnplaced(p) == fit.SoldOut
	}
	for _, p := range k.Pending {
		k.Waits.AwaitNode(p.Ref, isHelped[p])
	}
}
