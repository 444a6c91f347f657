// Follows the scheduling cycle of pkg/scheduler/schedule_one.go, v1.37.

package scheduler

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

var patchPod = apiserver.Op{Verb: apiserver.Patch, Resource: apiserver.Pods}

// schedulingCycle is the scheduler's loop, which decides on one pod at a time.
type schedulingCycle struct {
	busy    bool
	wake    *engine.Action[struct{}]
	decided *engine.Action[podHandle]
	// failedAgain is decided for the failure of a pod that has the longest backoff. It comes after all else
	// in its instant, so that it makes no difference whether it is an event or part of a streak.
	failedAgain *engine.Action[podHandle]
	// patch is a status patch that the loop waits for.
	patch *apiserver.Call[unschedulableMark]

	// The decision in hand. It is made as it begins, on that instant's cache, and
	// takes effect when its time is up.
	pod        *podState
	beganAt    engine.Time
	decision   decide.Decision
	refused    bool   // the pod's claims turned it away before any node was tried
	holdup     holdup // what a failure is charged to
	devices    cluster.Devices
	preemption decide.Preemption
	victims    []state.PodRef // those of preemption, which may go before it takes effect
	// inFlightEvents holds the events since it began, which it could not take into account.
	inFlightEvents plugins.Events
	// circumstances is that of the cohorts when it began.
	circumstances int
}

// unschedulableMark is the status of a pod that fits nowhere, which is what autoscalers go by.
type unschedulableMark struct {
	pod       state.PodRef
	nominated cluster.NodeID
}

func serveMark(store *apiserver.Store, mark unschedulableMark) error {
	store.MarkUnschedulable(mark.pod, mark.nominated)
	return nil
}

func (s *Scheduler) startCycle() {
	// Late, so that the loop chooses among all the pods that arrive in an instant.
	s.cycle.wake = engine.NewAction(s.Engine, func(struct{}) { s.scheduleOne() }, engine.Late)
	s.cycle.decided = engine.NewAction(s.Engine, s.finishDecision)
	s.cycle.failedAgain = engine.NewAction(s.Engine, s.finishDecision, engine.Last)
	s.cycle.patch = apiserver.NewCall(s.API, apiserver.Route[unschedulableMark]{
		Name:   "scheduler patch",
		Op:     patchPod,
		Sent:   func(unschedulableMark) { s.Waits.LoopWaitsFor(record.CauseAPILatency) },
		Queued: func(unschedulableMark) func() { return s.Waits.LoopAwaitsServer() },
		Serve:  serveMark,
		Done: func(mark unschedulableMark, err error) {
			if p := s.pods.Get(mark.pod); p != nil && err != nil {
				s.release(p)
				p.patched = nil // Its next failure writes the status again.
				s.cacheChanged()
			}
			s.scheduleOne()
		},
	})
}

func (s *Scheduler) wakeLoop() {
	if !s.cycle.busy {
		s.cycle.busy = true
		s.cycle.wake.After(0, struct{}{})
	}
}

// scheduleOne begins the next pod's cycle. Every way in which that can end calls it again.
func (s *Scheduler) scheduleOne() {
	p, isStreak := s.pop()
	if p == nil {
		s.cycle.busy = isStreak
		return
	}
	h := s.move(p, notQueued)
	if s.legacy != nil && s.legacy.limiter != nil {
		s.awaitLimiter(p)
	} else {
		s.beginDecision(h)
	}
}

func (s *Scheduler) beginDecision(h podHandle) {
	p := s.lookUp(h)
	if p == nil {
		s.scheduleOne()
		return
	}
	c := &s.cycle
	s.Waits.LoopWaitsFor(record.CauseSchedulerCPU)
	c.pod = p
	c.beganAt = s.Engine.Now()
	c.inFlightEvents = 0
	c.circumstances = s.cohorts.circumstances
	p.triedVersion = s.cacheVersion
	c.decision = s.schedulePod(p)
	s.Waits.Attempt(p.Ref)
	s.explainDecision(p)

	cost := s.config.DecisionTime
	usual := cost.Base + time.Duration(c.decision.Examined)*cost.PerNode
	done := s.Engine.Now().Add(usual).Add(time.Duration(c.preemption.Examined) * cost.PerNode)
	if s.legacy != nil && !s.config.Cache {
		done = done.Add(time.Duration(s.cache.PodCount()) * cost.PerPod)
	}
	if c.decision.Node == cluster.NoNode {
		c.holdup = s.holdupOf(p, c.decision.Diagnosis)
		s.charge(p, record.StageDecide, c.holdup)
	} else {
		devices, err := p.decider.PickDevices(&p.Pod, c.decision.Node)
		if err != nil {
			s.Engine.Fail(err)
		}
		c.devices = devices
		s.Waits.WaitBeyond(p.Ref, record.StageDecide, record.CauseSchedulerCPU, usual)
	}
	if c.decision.Node == cluster.NoNode && s.legacy == nil && s.hasLongestBackoff(p) {
		c.failedAgain.At(done, h)
	} else {
		c.decided.At(done, h)
	}
}

// schedulePod looks for a node. If there is none, it looks for victims, and leaves those in s.cycle.
func (s *Scheduler) schedulePod(p *podState) decide.Decision {
	c := &s.cycle
	c.preemption = decide.Preemption{Node: cluster.NoNode}
	c.victims = c.victims[:0]
	refusal := s.resolveClaims(p)
	c.refused = refusal.Message != ""
	if refusal.Hopeless {
		return p.decider.Refuse(refusal.Message, record.CauseVolume)
	}
	if c.refused {
		return p.decider.Refuse(refusal.Message, record.CauseProvisioner)
	}
	decision := s.cache.Decide(p.decider, &p.PodInfo)
	switch {
	case decision.Node != cluster.NoNode:
	case s.rescheduler != nil && s.rescheduler.isMakingRoomFor(p):
		c.preemption.Node = p.Nominated
	case !s.preemptsInVain(p):
		c.preemption = s.cache.Preempt(p.decider, &p.PodInfo)
		for _, victim := range c.preemption.Victims {
			c.victims = append(c.victims, victim.Ref)
		}
	}
	return decision
}

// finishDecision acts on the decision in hand, unless its pod has moved or gone meanwhile.
func (s *Scheduler) finishDecision(h podHandle) {
	c := &s.cycle
	switch p := s.lookUp(h); {
	case p == nil:
		s.scheduleOne()
	case s.legacy != nil:
		s.finishLegacyDecision(p)
	case c.decision.Node == cluster.NoNode:
		s.handleFailure(p, c.decision.Diagnosis)
	default:
		s.Waits.Explain(p.Ref, nil)
		s.assume(p, c.decision.Node, c.devices)
		s.assumeClaims(p)
		s.runPermit(p)
		s.scheduleOne()
	}
}

// handleFailure sets aside a pod that fits nowhere. If its status changes, the loop waits for the patch.
//
// Until a decision places it, all of its wait is charged to why it does not fit,
// its turns in the queue included: a faster loop would only fail it sooner.
func (s *Scheduler) handleFailure(p *podState, diagnosis *decide.Diagnosis) {
	p.diagnosis = diagnosis
	p.failedAt = s.Engine.Now()
	p.failures++
	p.consecutiveErrors = 0
	s.sendToBack(p)
	s.explainFailure(p, diagnosis, s.cycle.refused)
	stage := record.StageUnschedulable
	if diagnosis.Cause == record.CauseProvisioner {
		stage = record.StageVolume
	}
	s.charge(p, stage, s.cycle.holdup)
	s.holdUpGroup(p.group, s.cycle.holdup)
	statusChanged := !diagnosis.SameMessage(p.patched) || s.cycle.preemption.Node != p.Nominated
	switch {
	case p.Fills: // it gets one attempt
	case s.joinCohort(p, statusChanged):
	case s.cycle.inFlightEvents&diagnosis.Wakes != 0:
		s.requeue(p)
	default:
		s.addUnschedulable(p)
		s.awaitProtection(p)
	}

	p.patched = diagnosis
	s.preempt(p)
	if statusChanged {
		s.Waits.LoopWaitsFor(record.CauseSchedulerQPS)
		s.cycle.patch.Send(s.client, unschedulableMark{p.Ref, p.Nominated})
	} else {
		s.scheduleOne()
	}
}
