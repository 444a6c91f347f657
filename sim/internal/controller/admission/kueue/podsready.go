package kueue

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller"
)

// This file is waitForPodsReady. It follows pkg/controller/core/workload_controller.go.

type podsReady struct {
	timeout, backoffOver *engine.Action[*job]
	// unready counts the Workloads that hold quota, and whose pods are not all ready.
	unready int
	// timeouts counts the evictions for that.
	timeouts int
}

// condition is a Workload's PodsReady.
type condition uint8

const (
	unset condition = iota
	waitsForStart
	ready
	waitsForRecovery
)

func (c condition) String() string {
	return [...]string{"", "waits for its pods", "has its pods ready", "waits for its pods to recover"}[c]
}

// readiness is one Job's part in waitForPodsReady.
type readiness struct {
	condition      condition
	isUnready      bool
	timer, backoff engine.Event
	timeouts       int
	// isBackingOff is set from a timeout until the Workload may return, which is at returnsAt or later.
	isBackingOff bool
	returnsAt    engine.Time
	// isGivenUp is set once it has timed out too often, and Kueue has deactivated it.
	isGivenUp bool
}

func (k *kueue) startPodsReady() {
	k.podsReady.timeout = engine.NewAction(k.Engine, k.timeOut)
	k.podsReady.backoffOver = engine.NewAction(k.Engine, k.endBackoff)
}

func (j *job) trueCondition() condition {
	pods := j.status.Pods
	switch {
	case j.grant == nil:
		return waitsForStart
	case int(pods.Ready+pods.Succeeded) >= min(j.parallelism(), j.spec.PodsAtOnce(0)):
		return ready
	case j.condition == ready, j.condition == waitsForRecovery:
		return waitsForRecovery
	}
	return waitsForStart
}

func (k *kueue) writeCondition(j *job, plan *controller.Plan) {
	next := j.trueCondition()
	plan.Then(patchWorkload().OnSuccess(func() {
		j.condition = next
		k.tell(j, next.String(), func() {
			if next == waitsForStart || !j.IsAdmitted() {
				return
			}
			k.podsReady.timeout.Cancel(&j.timer)
			k.countUnready(j, next != ready)
			if next == waitsForRecovery {
				k.expectReadiness(j, k.config.PodsReady.RecoveryTimeout)
			}
		})
	}))
}

// expectReadiness counts from the condition's time, which is in whole seconds.
func (k *kueue) expectReadiness(j *job, timeout time.Duration) {
	if timeout == 0 {
		return
	}
	now := k.Engine.Now()
	k.podsReady.timeout.Cancel(&j.timer)
	j.timer = k.podsReady.timeout.At(max(now.Truncate(time.Second).Add(timeout), now.Add(longestPause)), j)
}

func (k *kueue) countUnready(j *job, isUnready bool) {
	if j.isUnready == isUnready {
		return
	}
	j.isUnready = isUnready
	if isUnready {
		k.podsReady.unready++
		return
	}
	k.podsReady.unready--
	if goOn := k.loop.blocked; goOn != nil && k.podsReady.unready == 0 {
		k.loop.blocked = nil
		k.loop.unblock.After(0, goOn)
	}
}

// awaitReadiness is blockAdmission: it halts the whole loop, amid a cycle.
func (k *kueue) awaitReadiness(j *job, then func()) {
	k.ledger.HeldByPolicy(j.Queue.Queue)
	k.send(&patch{done: func() {
		if k.podsReady.unready == 0 {
			then()
		} else {
			k.loop.blocked = then
		}
	}})
}

func (k *kueue) timeOut(j *job) {
	if j.IsEvicted || j.isOver {
		return
	}
	config, now := &k.config.PodsReady, k.Engine.Now()
	j.MarkEvicted()
	j.timeouts++
	k.podsReady.timeouts++
	j.isGivenUp = config.BackoffLimit != nil && j.timeouts > *config.BackoffLimit
	j.isBackingOff = !j.isGivenUp
	j.returnsAt = now.Add(config.Backoff.After(j.timeouts)).Truncate(time.Second)
	if !config.KeepsAge {
		j.Since = now.Truncate(time.Second)
	}
	k.send(&patch{done: func() {
		k.record(1) // EvictedDueToPodsReadyTimeout
		k.tell(j, "timed out", func() { j.mustStop = true })
	}})
	k.poke() // Preemptors prefer a victim that is evicted already.
}

// backOff starts the wait of a Workload that has timed out, once its quota is back.
func (k *kueue) backOff(j *job) {
	if j.isBackingOff {
		j.backoff = k.podsReady.backoffOver.At(max(k.Engine.Now(), j.returnsAt), j)
	}
}

// endBackoff takes two patches: one clears the time, and one sets the condition Requeued.
func (k *kueue) endBackoff(j *job) {
	requeue := &patch{done: func() {
		k.tell(j, "requeued", func() {
			j.isBackingOff = false
			k.offer(j)
		})
	}}
	k.send(&patch{done: func() { k.send(requeue) }})
}
