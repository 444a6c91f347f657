package karpenter

import (
	"errors"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/podspec"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// Follows node/termination and its terminator. It does not wait for volumes to be detached.

const (
	drainPoll = time.Second
	// leastDrainTime lets pods that were bound just before the taint show up.
	leastDrainTime = 5 * time.Second
	// stuckAfter is how long past its grace period a pod is waited for.
	stuckAfter = time.Minute
)

// evictionBackoff is that of each pod whose budget refuses.
var evictionBackoff = engine.Backoff{First: 100 * time.Millisecond, Max: 10 * time.Second}

type drainer struct {
	drains []*drain
	// hasNewsForDrains is set by any change, which may let a drain that is held go on.
	hasNewsForDrains bool
}

// drain is a node whose NodeClaim has been deleted.
type drain struct {
	node *node
	why  string
	// forcedAt is the end of its terminationGracePeriod, or engine.Forever.
	began, forcedAt engine.Time
	evictions       map[state.PodRef]*eviction
	evicted         int
	// The next step is booked with action. isHeld is set if only a change can help, and seen once a step has followed the last.
	next         engine.Event
	action       *engine.Action[func()]
	isHeld, seen bool
}

type eviction struct {
	refusals int
	// retryAt is engine.Forever once it has gone through.
	retryAt engine.Time
}

func (k *karpenter) startDrainer() {
	k.Engine.KeepAlive(func() bool {
		k.passOnNews()
		return slices.ContainsFunc(k.drains, func(d *drain) bool { return !d.seen })
	})
}

func (k *karpenter) passOnNews() {
	if k.hasNewsForDrains {
		k.hasNewsForDrains = false
		for _, d := range k.drains {
			d.seen = false
		}
	}
}

func (k *karpenter) interrupted(id cluster.NodeID) bool {
	n := k.nodes[id]
	if n == nil || n.Owner == nil {
		return false
	}
	k.noteRepeat()
	k.terminate(n, "was interrupted")
	return true
}

// terminate drains a node and deletes its machine, whatever its pool's budgets say.
func (k *karpenter) terminate(n *node, why string) {
	if n.drain != nil {
		return
	}
	if k.cloud.IsBooting(n.ID) {
		k.giveUp(n, "it "+why)
		return
	}
	now := k.Engine.Now()
	d := &drain{node: n, why: why, began: now, forcedAt: engine.Forever, evictions: map[state.PodRef]*eviction{}, action: k.timer}
	if grace := n.Owner.TerminationGracePeriod; grace != nil {
		d.forcedAt = now.Add(*grace)
	}
	n.drain = d
	k.drains = append(k.drains, d)
	k.setDeleting(n, true)
	k.log.Keep(n.ID, record.KeptDraining)
	d.next = k.timer.At(now, func() { k.step(d) })
}

func (k *karpenter) endDrain(n *node) {
	if d := n.drain; d != nil {
		d.action.Cancel(&d.next)
		k.drains = slices.DeleteFunc(k.drains, func(other *drain) bool { return other == d })
	}
}

// step evicts the first of four groups that has pods left: ordinary pods, DaemonSets', and the critical ones of each.
func (k *karpenter) step(d *drain) {
	now := k.Engine.Now()
	k.passOnNews()
	d.seen = true
	pods := slices.DeleteFunc(slices.Clone(k.PodsOn(d.node.ID)), func(p *fleet.Pod) bool { return !isDrained(p) || k.isStuck(d, p) })
	if len(pods) == 0 && now.Sub(d.began) >= leastDrainTime {
		k.remove(d)
		return
	}
	first := 0
	if len(pods) > 0 {
		first = drainGroup(slices.MinFunc(pods, func(a, b *fleet.Pod) int { return drainGroup(a) - drainGroup(b) }))
	}
	next := engine.Forever
	d.isHeld = len(pods) > 0 && d.forcedAt == engine.Forever
	for _, p := range pods {
		next = min(next, k.force(d, p))
		if drainGroup(p) == first {
			next = min(next, k.evict(d, p))
		}
	}
	if len(pods) == 0 {
		next = now.Add(drainPoll)
	}
	d.action = k.timer
	if d.isHeld { // It may be so for ever, and must not keep a run going.
		d.action = k.background
	}
	d.next = d.action.At(min(next, now.Add(evictionBackoff.Max)), func() { k.step(d) })
}

func drainGroup(p *fleet.Pod) (group int) {
	if isCritical(p) {
		group += 2
	}
	if p.Origin.Daemon {
		group++
	}
	return group
}

// gracePeriod is capped, so that a time can still be added to it.
func gracePeriod(p *fleet.Pod) time.Duration {
	return min(podspec.GracePeriod(p.Spec), 1e9*time.Second)
}

// isStuck picks the pods that should have stopped by now. At forcedAt their kubelet has killed them.
func (k *karpenter) isStuck(d *drain, p *fleet.Pod) bool {
	now := k.Engine.Now()
	return p.Terminating && (now > p.Deleted.Add(gracePeriod(p)+stuckAfter) || now >= d.forcedAt)
}

// evict returns when the drain must look at a pod again.
func (k *karpenter) evict(d *drain, p *fleet.Pod) engine.Time {
	now := k.Engine.Now()
	if until := protectedUntil(p); now < until {
		k.log.Keep(d.node.ID, record.KeptByDoNotDisrupt)
		d.isHeld = d.isHeld && until == engine.Forever
		return until
	}
	if d.evictions[p.Ref] == nil {
		d.evictions[p.Ref] = &eviction{}
	}
	e := d.evictions[p.Ref]
	if !p.Terminating && now >= e.retryAt {
		if err := k.API.Direct().EvictPod(p.Ref); err == nil || errors.Is(err, apiserver.ErrNotFound) {
			k.noteEvicted(d, p)
			e.retryAt = engine.Forever
		} else {
			k.log.Keep(d.node.ID, record.KeptByBudget)
			e.refusals++
			e.retryAt = now.Add(evictionBackoff.After(e.refusals))
			return e.retryAt
		}
	}
	if !p.Terminating && e.retryAt != engine.Forever {
		d.seen = false // This pod has not been tried since the news.
		return e.retryAt
	}
	d.isHeld = false
	return d.began.Add(now.Sub(d.began).Truncate(drainPoll) + drainPoll)
}

// force deletes a pod in time for it to stop by the end of the node's terminationGracePeriod. It returns when that is due.
func (k *karpenter) force(d *drain, p *fleet.Pod) engine.Time {
	if d.forcedAt == engine.Forever || p.Terminating {
		return engine.Forever
	}
	if due := d.forcedAt.Add(-gracePeriod(p)); k.Engine.Now() < due {
		return due
	}
	if e := d.evictions[p.Ref]; e == nil || e.retryAt != engine.Forever {
		_ = k.API.Direct().DeletePod(p.Ref, record.ReasonEvicted) // It can only fail by being gone already.
		k.noteEvicted(d, p)
		d.evictions[p.Ref] = &eviction{retryAt: engine.Forever}
	}
	return k.Engine.Now().Add(drainPoll)
}

func (k *karpenter) noteEvicted(d *drain, p *fleet.Pod) {
	if p.Origin.Daemon {
		return
	}
	d.evicted++
	if p.IsReplicated {
		k.replacements++
	}
	k.noteLoss(p)
}

func (k *karpenter) remove(d *drain) {
	n := d.node
	k.log.Decided(record.ScalingRemove, n.Pool, 1, "%s %s; pods evicted: %d", k.cloud.Name(n.ID), d.why, d.evicted)
	k.forget(n)
	k.cloud.Delete(n.ID)
}
