package kueue

import (
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/cycle"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// This file follows the calls and waits of pkg/scheduler/scheduler.go, and pkg/util/wait.

// longestPause is the time from one cycle to the next, once several have admitted nothing.
const longestPause = 10 * time.Millisecond

// loop is the scheduler's goroutine.
type loop struct {
	state loopState
	begin *engine.Action[struct{}]
	run   *engine.Action[struct{}]
	// failures counts the cycles since the last that admitted a Job.
	failures int
	// pauseEnds is the earliest time for the next cycle.
	pauseEnds engine.Time
	repeats   cycle.Repeats
	// wouldRepeat is set if nothing has changed since the cycles came full circle.
	wouldRepeat bool
	heads       []*cycle.Workload // a buffer
	// hasShortage is set for the queues of which the ledger has had a note, by their index.
	hasShortage []bool
	// blocked is set while blockAdmission holds up a cycle, and goes on with it.
	blocked func()
	unblock *engine.Action[func()]
}

type loopState uint8

const (
	// idle waits for any queue to have a head.
	idle loopState = iota
	busy
	// resting skips cycles that could only repeat the last.
	resting
)

func (k *kueue) startLoop() {
	k.loop.unblock = engine.NewAction(k.Engine, func(goOn func()) { goOn() }, engine.Late)
	k.loop.hasShortage = make([]bool, len(k.config.Queues))
	k.loop.begin = engine.NewAction(k.Engine, func(struct{}) { k.beginRound() }, engine.Late)
	k.loop.run = engine.NewAction(k.Engine, func(struct{}) { k.runCycle() }, engine.Late)
}

// pause starts with a round, so it depends on the cycles before that round's, and passes while the loop is idle.
func (l *loop) pause() time.Duration {
	if l.failures == 0 {
		return 0
	}
	return engine.Backoff{First: time.Millisecond, Max: longestPause}.After(l.failures)
}

// poke tells the loop that the queues or the usage have changed.
func (k *kueue) poke() {
	l, now := &k.loop, k.Engine.Now()
	l.repeats.Reset()
	l.wouldRepeat = false
	switch l.state {
	case idle:
		l.run.At(now, struct{}{})
	case resting:
		for ; l.pauseEnds < now && l.pause() < longestPause; l.failures++ {
			l.pauseEnds = l.pauseEnds.Add(l.pause())
		}
		if behind := now.Sub(l.pauseEnds); behind > 0 {
			l.pauseEnds = l.pauseEnds.Add((behind + longestPause - 1).Truncate(longestPause))
		}
		l.begin.At(l.pauseEnds, struct{}{})
	case busy:
	}
	l.state = busy
}

func (k *kueue) beginRound() {
	k.loop.pauseEnds = k.Engine.Now().Add(k.loop.pause())
	k.runCycle()
}

func (k *kueue) runCycle() {
	l := &k.loop
	l.heads = l.heads[:0]
	for _, queue := range k.scheduler.Queues {
		if head := queue.Head(); head != nil && !k.stalls.halted[queue.Quota.Root] {
			l.heads = append(l.heads, head)
		}
	}
	if len(l.heads) == 0 {
		l.state = idle
		return
	}
	attempts := k.scheduler.Cycle(l.heads, k.Engine.Now())
	var restless []*cycle.Workload
	l.wouldRepeat, restless = l.repeats.Note(attempts)
	for _, w := range restless {
		k.stalls.restless[w.Queue] = true
	}
	l.failures = min(l.failures+1, math.MaxInt16)
	if slices.ContainsFunc(attempts, func(a *cycle.Attempt) bool { return a.Outcome == cycle.Admitted }) {
		l.failures = 0
	}
	k.carryOut(attempts, 0)
}

// carryOut makes a cycle's admissions and evictions, from one attempt on. The loop waits for evictions.
func (k *kueue) carryOut(attempts []*cycle.Attempt, from int) {
	for i := from; i < len(attempts); i++ {
		a := attempts[i]
		j := k.jobs[a.Job]
		if len(a.Evicts) > 0 {
			k.preempt(a.Evicts, func() { k.carryOut(attempts, i+1) })
			return
		}
		if a.Outcome != cycle.Admitted || j == nil {
			continue
		}
		if k.config.PodsReady.BlocksAdmission && k.podsReady.unready > 0 {
			k.awaitReadiness(j, func() { k.carryOut(attempts, i) })
			return
		}
		k.admit(j)
	}
	k.putBack(attempts)
}

// admit writes an admission beside the loop.
func (k *kueue) admit(j *job) {
	grant := k.grantFor(j)
	j.SetAdmitted(k.Engine.Now())
	j.Since = j.created
	j.hasMessage = false
	k.countUnready(j, true)
	k.heldFor(j, record.CauseJobController)
	k.send(&patch{
		sent: func() { k.heldFor(j, record.CauseAPILatency) },
		done: func() {
			k.record(2) // QuotaReserved and Admitted
			k.tell(j, "admitted", func() {
				j.grant = grant
				k.heldFor(j, record.CauseJobController)
				k.expectReadiness(j, k.config.PodsReady.Timeout)
			})
		},
	})
}

func (k *kueue) preempt(victims []cycle.Victim, then func()) {
	left := len(victims)
	for _, victim := range victims {
		j := k.jobs[victim.Job]
		k.send(&patch{done: func() {
			k.record(3) // EvictedDueToPreempted, Preempted and PreemptedWorkload
			if j != nil {
				k.tell(j, "preempted", func() { j.mustStop = true })
			}
			left--
			if left == 0 {
				then()
			}
		}})
	}
}

// putBack tells of each head that was not admitted, and ends the cycle. The loop waits for each patch.
func (k *kueue) putBack(attempts []*cycle.Attempt) {
	for i, a := range attempts {
		j := k.jobs[a.Job]
		if a.Outcome == cycle.Admitted || j == nil {
			continue
		}
		k.noteShortage(a)
		isNews, isFolded := !j.hasMessage || j.message != a.Message, j.hasStayed
		j.message, j.hasMessage, j.hasStayed = a.Message, true, a.Outcome == cycle.Stays
		if isNews {
			k.send(&patch{done: func() {
				k.record(1) // Pending
				k.workloadChanged(j)
				k.putBack(attempts[i+1:])
			}})
			return
		}
		if !isFolded {
			k.record(1)
		}
	}
	if l := &k.loop; l.wouldRepeat {
		l.state = resting
	} else {
		l.begin.At(max(k.Engine.Now(), l.pauseEnds), struct{}{})
	}
}

func (k *kueue) noteShortage(a *cycle.Attempt) {
	// A Job that can never be admitted says nothing of what the others lack, unless it blocks them.
	if a.Reason.IsForGood() && a.Queue.Order != scenario.Strict && k.loop.hasShortage[a.Queue.Index] {
		return
	}
	k.loop.hasShortage[a.Queue.Index] = true
	k.ledger.ShortOf(a.Queue.Queue, a.Reason.Resource)
}
