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

// loop is the scheduler's one thread of decisions.
type loop struct {
	busy    bool
	resume  *engine.Action[struct{}]
	decided *engine.Action[ticket]
	patch   *apiserver.Call[struct{}]

	// The decision in hand. It is made as it begins, on that instant's cache, and
	// takes effect when its time is up.
	deciding   *entry
	decision   decide.Decision
	devices    cluster.Devices
	preemption decide.Preemption
	victims    []state.PodRef // those of preemption, which may go before it takes effect
	// missed holds the events since it began, which it could not take into account.
	missed plugins.Events
}

func (s *Scheduler) startLoop() {
	// Late, so that the loop chooses among all the pods that arrive in an instant.
	s.resume = engine.NewAction(s.Engine, func(struct{}) { s.next() }, engine.Late)
	s.decided = engine.NewAction(s.Engine, s.conclude)
	s.patch = apiserver.NewCall(s.API, apiserver.Route[struct{}]{
		Name: "scheduler patch",
		Op:   patchPod,
		Sent: func(struct{}) { s.Waits.LoopWaitsFor(record.CauseAPILatency) },
		Done: func(struct{}, error) { s.next() },
	})
}

func (s *Scheduler) rouseLoop() {
	if !s.busy {
		s.busy = true
		s.resume.After(0, struct{}{})
	}
}

func (s *Scheduler) next() {
	e := s.pop()
	if e == nil {
		s.busy = false
		return
	}
	if t := s.move(e, elsewhere); s.legacy != nil && s.legacy.limiter != nil {
		s.awaitLimiter(t)
	} else {
		s.beginDecision(t)
	}
}

func (s *Scheduler) beginDecision(t ticket) {
	e := s.redeem(t)
	if e == nil {
		s.next()
		return
	}
	s.Waits.LoopWaitsFor(record.CauseSchedulerCPU)
	s.deciding, s.missed, e.failedVersion = e, 0, s.version
	s.decision = s.decide(e)
	s.Waits.Attempt(e.Ref)
	s.explainDecision(e)
	cost := s.config.DecisionTime
	usual := cost.Base + time.Duration(s.decision.Examined)*cost.PerNode
	done := s.Engine.Now().Add(usual)
	done = done.Add(time.Duration(s.preemption.Examined) * cost.PerNode)
	if s.legacy != nil && !s.config.Cache {
		done = done.Add(time.Duration(s.cache.Placed()) * cost.PerPod)
	}
	if s.decision.Node != cluster.NoNode {
		var err error
		if s.devices, err = e.decider.PickDevices(&e.Pod, s.decision.Node); err != nil {
			s.Engine.Fail(err)
		}
		s.Waits.WaitBeyond(e.Ref, record.StageDecide, record.CauseSchedulerCPU, usual)
	} else {
		s.Waits.Wait(e.Ref, record.StageDecide, s.decision.Diagnosis.Cause)
	}
	s.decided.At(done, t)
}

func (s *Scheduler) decide(e *entry) decide.Decision {
	s.preemption, s.victims = decide.Preemption{Node: cluster.NoNode}, s.victims[:0]
	if e.Blocked != "" {
		return e.decider.Refuse(e.Blocked, record.CauseConstraints)
	}
	if !s.classify(e) {
		return e.decider.Refuse("pod has unbound immediate PersistentVolumeClaims", record.CauseProvisioner)
	}
	decision := s.cache.Decide(e.decider, &e.Resident)
	if decision.Node == cluster.NoNode && !s.evictsInVain(e) {
		s.preemption = s.cache.Preempt(e.decider, &e.Resident)
		for _, victim := range s.preemption.Victims {
			s.victims = append(s.victims, victim.Ref)
		}
	}
	return decision
}

func (s *Scheduler) conclude(t ticket) {
	switch e := s.redeem(t); {
	case e == nil:
	case s.legacy != nil:
		if s.concludeLegacy(e) {
			return
		}
	case s.decision.Node != cluster.NoNode:
		s.Waits.Explain(e.Ref, nil)
		s.assume(e, s.decision.Node, s.devices)
		s.seekPermit(e)
	case s.fail(e, s.decision.Diagnosis):
		s.Waits.LoopWaitsFor(record.CauseSchedulerQPS)
		s.patch.Send(s.client, struct{}{})
		return
	}
	s.next()
}

// fail sets aside a pod that fits nowhere, and reports whether its status needs a patch.
//
// Until a decision places it, all of its wait is charged to why it does not fit,
// its turns in the queue included: a faster loop would only fail it sooner.
func (s *Scheduler) fail(e *entry, diagnosis *decide.Diagnosis) (changed bool) {
	e.diagnosis, e.failedAt, e.errors = diagnosis, s.Engine.Now(), 0
	e.failures++
	s.queue.takeTurn(e)
	s.Waits.Explain(e.Ref, diagnosis)
	stage := record.StageUnschedulable
	if diagnosis.Cause == record.CauseProvisioner {
		stage = record.StageVolume
	}
	s.Waits.Wait(e.Ref, stage, diagnosis.Cause)
	switch {
	case e.Fills: // it gets one attempt
	case s.missed&diagnosis.Wakes != 0:
		s.requeue(e)
	default:
		s.park(e)
	}
	changed, e.patched = !diagnosis.SameMessage(e.patched), diagnosis
	return s.preempt(e) || changed
}
