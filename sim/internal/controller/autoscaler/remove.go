package autoscaler

import (
	"errors"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// Follows pkg/core/scaledown/actuation and pkg/core/scaledown/budgets.

const (
	evictionRetry = 10 * time.Second
	drainPoll     = 5 * time.Second
	// drainHeadroom is how long a drain waits for pods beyond their grace period.
	drainHeadroom = 30 * time.Second
)

// removal is a node on its way out.
type removal struct {
	node       cluster.NodeID
	needsDrain bool
	// toEvict holds the pods whose eviction has not gone through, and toGo all that the drain waits for.
	toEvict, toGo []state.PodRef
	timer         engine.Event
}

func (a *autoscaler) holdRemovals(until engine.Time) { a.holdEnd = max(a.holdEnd, until) }

// removeUnneeded starts on the nodes that have been unneeded for long enough, the empty ones first.
func (a *autoscaler) removeUnneeded(isAllowed bool) {
	if a.repeats.Stalled(a.aborted, mostRepeats) {
		a.hasStoppedRemoving = true
		return
	}
	now := a.Engine.Now()
	isHeld := !isAllowed || now < a.holdEnd
	drains := 0
	for _, r := range a.removals {
		if r.needsDrain {
			drains++
		}
	}
	for _, needsDrain := range [...]bool{false, true} {
		for _, id := range a.unneeded {
			n := &a.nodes[id]
			if n.needsDrain != needsDrain {
				continue
			}
			due := n.unneededSince.Add(a.config.UnneededTime)
			if a.Status(id)&cluster.Unreachable != 0 {
				due = n.unneededSince.Add(a.config.UnreadyTime)
			}
			switch pool := n.group.pool; {
			case now < due:
				a.log.Keep(id, record.KeptByUnneededTime)
				a.ticker.WakeBy(due)
			case isHeld:
				a.log.Keep(id, record.KeptByDelay)
				a.ticker.WakeBy(a.holdEnd)
			case pool.size-pool.leaving <= pool.Min:
				a.log.Keep(id, record.KeptByMin)
			case len(a.removals) >= a.config.MaxScaleDownParallelism, needsDrain && drains >= a.config.MaxDrainParallelism:
				a.log.Keep(id, record.KeptByParallelism)
			default:
				a.beginRemoval(id)
				if needsDrain {
					drains++
				}
			}
		}
	}
}

func (a *autoscaler) beginRemoval(id cluster.NodeID) {
	n := &a.nodes[id]
	r := &removal{node: id, needsDrain: n.needsDrain}
	n.removal = r
	n.group.pool.leaving++
	a.removals = append(a.removals, r)
	a.taint(id, cluster.ToBeDeleted, true)
	r.timer = a.timer.After(a.config.DeleteDelayAfterTaint, func() { a.checkAgain(r) })
	a.holdRemovals(a.Engine.Now().Add(a.config.DelayAfterDelete))
	a.acted()
}

func (a *autoscaler) taint(id cluster.NodeID, taint cluster.NodeStatus, on bool) {
	a.API.Direct().UpdateNodes(apiserver.NodeEvent{Nodes: []cluster.NodeID{id}, Status: taint, On: on})
}

// checkAgain looks for pods that came before the scheduler heard of the taint.
func (a *autoscaler) checkAgain(r *removal) {
	clear(a.spent)
	pods, reason := a.podsToMove(r.node)
	if reason != "" || len(pods) > 0 && !r.needsDrain {
		a.abort(r)
		return
	}
	for _, p := range pods {
		r.toGo = append(r.toGo, p.Ref)
	}
	r.toEvict = slices.Clone(r.toGo)
	a.evict(r, a.Engine.Now().Add(a.config.MaxPodEvictionTime))
}

func (a *autoscaler) evict(r *removal, giveUpAt engine.Time) {
	r.toEvict = slices.DeleteFunc(r.toEvict, func(ref state.PodRef) bool {
		err := a.API.Direct().EvictPod(ref)
		return err == nil || errors.Is(err, apiserver.ErrNotFound)
	})
	switch now := a.Engine.Now(); {
	case len(r.toEvict) == 0:
		a.awaitPods(r, now.Add(time.Duration(a.config.MaxGracefulTerminationSec)*time.Second))
	case now >= giveUpAt:
		a.abort(r)
	default:
		r.timer = a.timer.After(evictionRetry, func() { a.evict(r, giveUpAt) })
	}
}

// awaitPods deletes the machine once its evicted pods have gone. At graceEnd their kubelet kills those that are left.
func (a *autoscaler) awaitPods(r *removal, graceEnd engine.Time) {
	now := a.Engine.Now()
	isGone := func(ref state.PodRef) bool { return a.API.Direct().GetPod(ref) != nil }
	hasKubelet := a.Status(r.node)&cluster.Unreachable == 0
	switch {
	case !slices.ContainsFunc(r.toGo, func(ref state.PodRef) bool { return !isGone(ref) }):
		a.finishRemoval(r)
	case now >= graceEnd && hasKubelet:
		for _, ref := range r.toGo {
			_ = a.API.Direct().RemovePod(ref) // It can only fail by being gone already.
		}
		a.finishRemoval(r)
	case now >= graceEnd.Add(drainHeadroom):
		a.abort(r)
	default:
		r.timer = a.timer.After(drainPoll, func() { a.awaitPods(r, graceEnd) })
	}
}

func (a *autoscaler) finishRemoval(r *removal) {
	pool := a.nodes[r.node].group.pool.Name
	if len(r.toGo) == 0 {
		a.log.Decided(record.ScalingRemove, pool, 1, "%s was empty", a.cloud.Name(r.node))
	} else {
		a.log.Decided(record.ScalingRemove, pool, 1, "%s was drained; pods evicted: %d", a.cloud.Name(r.node), len(r.toGo))
	}
	a.setExists(r.node, false)
	a.cloud.Delete(r.node)
	a.hasHadSetback = true
}

// abort gives a node back to the scheduler.
func (a *autoscaler) abort(r *removal) {
	a.endRemoval(r.node)
	a.taint(r.node, cluster.ToBeDeleted, false)
	a.holdRemovals(a.Engine.Now().Add(a.config.DelayAfterFailure))
	// A removal that cannot succeed must not be tried for ever.
	a.repeats.Tried(&a.aborted)
}

func (a *autoscaler) endRemoval(id cluster.NodeID) {
	n := &a.nodes[id]
	if n.removal == nil {
		return
	}
	a.timer.Cancel(&n.removal.timer)
	a.removals = slices.DeleteFunc(a.removals, func(r *removal) bool { return r.node == id })
	n.group.pool.leaving--
	n.removal = nil
	a.Changed(cluster.NoNode)
}

// updateSoftTaints asks the scheduler to avoid the unneeded nodes. Taking a taint off comes first.
func (a *autoscaler) updateSoftTaints() {
	if a.config.MaxBulkSoftTaintCount == 0 {
		return
	}
	left := a.config.MaxBulkSoftTaintCount
	update := func(id cluster.NodeID) {
		n := &a.nodes[id]
		switch {
		case n.hasSoftTaint == n.isUnneeded || n.removal != nil:
		case left == 0 && a.repeats.Stalled(a.aborted, mostRepeats): // The taints would go back and forth for ever.
		case left == 0:
			a.ticker.Wake()
		default:
			left--
			n.hasSoftTaint = n.isUnneeded
			a.taint(id, cluster.DeletionCandidate, n.hasSoftTaint)
		}
	}
	for _, id := range a.known {
		if a.nodes[id].hasSoftTaint {
			update(id)
		}
	}
	for _, id := range a.unneeded {
		update(id)
	}
}
