package scheduler

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// legacy is where the 2015 scheduler differs: a limiter at the head of the loop,
// a binding that the loop waits for, and only then an assumed pod. See docs/reference/legacy.md.
type legacy struct {
	limiter *apiserver.Client // nil if there is none
	granted *engine.Action[podHandle]
	expire  *engine.Action[state.PodRef]
	events  *apiserver.EventSender
	// reread is the GET of a pod that has failed, which comes between its backoff and the queue.
	reread *apiserver.Call[podHandle]
}

// legacyMaxRepeats is how often a pod may fit nowhere before it counts as stalled.
// This scheduler has no unschedulable pods that wait for an event: it retries them all on a timer.
const legacyMaxRepeats = 2

func (s *Scheduler) startLegacy() {
	s.legacy = &legacy{
		granted: engine.NewAction(s.Engine, s.beginDecision),
		// An expiry matters only if it beats the watch, which then keeps the run going.
		expire: engine.NewAction(s.Engine, s.expireAssumed, engine.Background),
		events: apiserver.NewEventSender(s.API, "scheduler", s.client),
		reread: apiserver.NewCall(s.API, apiserver.Route[podHandle]{
			Name: "scheduler get",
			Op:   apiserver.Op{Verb: apiserver.Get, Resource: apiserver.Pods},
			// If this call fails, the real one loses the pod until it next lists them. That is not modelled.
			Done: func(h podHandle, _ error) {
				if p := s.lookUp(h); p != nil {
					s.activate(p)
				}
			},
		}),
	}
	if c := s.config; c.BindQPS > 0 {
		s.legacy.limiter = s.API.Client(record.Limit{Name: record.BindLimit, QPS: c.BindQPS, Burst: c.BindBurst})
	}
}

func (s *Scheduler) expireAssumed(ref state.PodRef) {
	if p := s.pods.Get(ref); p != nil && !p.confirmed {
		s.forget(p)
		s.retries.noteChange()
	}
}

// awaitLimiter spends a token before anything is known of the pod, so a failure spends one too.
func (s *Scheduler) awaitLimiter(p *podState) {
	s.Waits.LoopWaitsFor(record.CauseBindLimiter)
	if p.failures == 0 { // else it is still charged to why it did not fit
		s.Waits.Wait(p.Ref, record.StageThrottle, record.CauseBindLimiter)
	}
	s.legacy.granted.At(s.legacy.limiter.Take(s.Engine.Now()), p.handle())
}

func (s *Scheduler) finishLegacyDecision(p *podState) {
	decision := s.cycle.decision
	if decision.Diagnosis != nil {
		s.Waits.Explain(p.Ref, decision.Diagnosis)
		stalled := s.retries.count(&p.retryStreak, legacyMaxRepeats)
		s.backOffLegacy(p, s.cycle.holdup, stalled)
		s.scheduleOne()
		return
	}
	s.Waits.Explain(p.Ref, nil)
	s.Waits.LoopWaitsFor(record.CauseSchedulerQPS)
	s.bind.Send(s.client, binding{s.move(p, inBinding), decision.Node, s.cycle.devices})
}

func (s *Scheduler) backOffLegacy(p *podState, h holdup, stalled bool) {
	s.legacy.events.Record()
	s.charge(p, record.StageUnschedulable, h)
	p.failures++
	if p.Fills && h.cause != record.CauseAPILatency {
		return
	}
	delay := engine.Backoff{First: time.Second, Max: time.Minute}.After(p.failures)
	s.retryAt(s.Engine.Now().Add(delay), s.move(p, inBackoff), stalled)
}

func (s *Scheduler) finishLegacyBinding(b binding, err error) {
	switch p := s.lookUp(b.podHandle); {
	case p == nil:
	case err != nil:
		s.backOffLegacy(p, holdup{cause: record.CauseAPILatency}, false)
	default:
		s.move(p, notQueued)
		s.legacy.events.Record()
		if s.config.Assume {
			s.assume(p, b.node, b.devices)
			s.legacy.expire.After(s.config.AssumeTTL, p.Ref)
		}
	}
	s.scheduleOne()
}
