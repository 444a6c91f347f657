package scheduler

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// legacy is where the 2015 scheduler differs: a limiter at the head of the loop,
// a binding that the loop waits for, and only then an assumed pod.
type legacy struct {
	limiter *apiserver.Client // nil if there is none
	granted *engine.Action[ticket]
	expire  *engine.Action[state.PodRef]
	events  *apiserver.EventSender
}

func (s *Scheduler) startLegacy() {
	s.legacy = &legacy{
		granted: engine.NewAction(s.Engine, s.beginDecision),
		// An expiry matters only if it beats the watch, which then keeps the run going.
		expire: engine.NewAction(s.Engine, func(ref state.PodRef) {
			if e := s.pods.Get(ref); e != nil && !e.confirmed {
				s.forget(e)
				s.progressed()
			}
		}, engine.Background),
		events: apiserver.NewEventSender(s.API, "scheduler", s.client),
	}
	if c := s.config; c.BindQPS > 0 {
		s.legacy.limiter = s.API.Client(record.Limit{Name: record.BindLimit, QPS: c.BindQPS, Burst: c.BindBurst})
	}
}

// awaitLimiter spends a token before anything is known of the pod, so a failure spends one too.
func (s *Scheduler) awaitLimiter(t ticket) {
	s.Waits.LoopWaitsFor(record.CauseBindLimiter)
	if s.redeem(t).failures == 0 { // else it is still charged to why it did not fit
		s.Waits.Wait(t.pod, record.StageThrottle, record.CauseBindLimiter)
	}
	s.legacy.granted.At(s.legacy.limiter.Take(s.Engine.Now()), t)
}

// concludeLegacy reports whether the loop now waits for a binding.
func (s *Scheduler) concludeLegacy(e *entry) bool {
	if diagnosis := s.decision.Diagnosis; diagnosis != nil {
		s.Waits.Explain(e.Ref, diagnosis)
		s.backOffLegacy(e, diagnosis.Cause, s.isHopeless(&e.strikes, 2))
		return false
	}
	s.Waits.Explain(e.Ref, nil)
	s.Waits.LoopWaitsFor(record.CauseSchedulerQPS)
	s.Waits.Wait(e.Ref, record.StageThrottle, record.CauseSchedulerQPS)
	s.bind.Send(s.client, binding{s.move(e, inBinding), s.decision.Node, s.devices})
	return true
}

func (s *Scheduler) backOffLegacy(e *entry, cause record.Cause, hopeless bool) {
	s.legacy.events.Record()
	s.Waits.Wait(e.Ref, record.StageUnschedulable, cause)
	if e.failures++; e.Fills && cause != record.CauseAPILatency {
		return
	}
	delay := engine.Backoff{First: time.Second, Max: time.Minute}.After(e.failures)
	s.retryAt(s.Engine.Now().Add(delay), s.move(e, backingOff), hopeless)
}

func (s *Scheduler) boundLegacy(b binding, err error) {
	switch e := s.redeem(b.ticket); {
	case e == nil:
	case err != nil:
		s.backOffLegacy(e, record.CauseAPILatency, false)
	default:
		s.move(e, elsewhere)
		s.legacy.events.Record()
		if s.config.Assume {
			s.assume(e, b.node, b.devices)
			s.legacy.expire.After(s.config.AssumeTTL, e.Ref)
		}
	}
	s.next()
}
