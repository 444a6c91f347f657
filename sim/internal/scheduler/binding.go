// Follows the binding cycle of pkg/scheduler/schedule_one.go, v1.37.

package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/record"
)

// binding is a request to bind a pod. Any number run beside the loop.
type binding struct {
	podHandle
	node    cluster.NodeID
	devices cluster.Devices
}

func (s *Scheduler) startBinding() {
	s.bind = apiserver.NewCall(s.API, apiserver.Route[binding]{
		Name:      "bind",
		Op:        apiserver.Op{Verb: apiserver.Create, Resource: apiserver.Pods},
		Throttled: func(b binding) { s.Waits.Wait(b.pod, record.StageThrottle, record.CauseSchedulerQPS) },
		Sent: func(b binding) {
			s.Waits.Work(b.pod, record.StageBind, record.CauseAPILatency)
			if s.legacy != nil {
				s.Waits.LoopWaitsFor(record.CauseAPILatency)
			}
		},
		Queued: s.queueBinding,
		Serve:  func(store *apiserver.Store, b binding) error { return store.BindPod(b.pod, b.node, b.devices) },
		Done:   s.finishBinding,
	})
}

// queueBinding charges the wait for the server. The 2015 scheduler's loop waits for it too.
func (s *Scheduler) queueBinding(b binding) (resume func()) {
	resumePod := s.Waits.AwaitServer(b.pod)
	if s.legacy == nil {
		return resumePod
	}
	resumeLoop := s.Waits.LoopAwaitsServer()
	return func() {
		resumePod()
		resumeLoop()
	}
}

// beginBinding takes an assumed pod on to its node, by way of its volumes.
func (s *Scheduler) beginBinding(p *podState) {
	s.move(p, inBinding)
	if ready, _ := s.volumesReady(p); ready {
		s.sendBinding(p)
	} else {
		s.bindVolumes(p)
	}
}

func (s *Scheduler) sendBinding(p *podState) {
	s.bind.Send(s.client, binding{p.handle(), p.Node, p.Devices})
}

func (s *Scheduler) finishBinding(b binding, err error) {
	if s.legacy != nil {
		s.finishLegacyBinding(b, err)
		return
	}
	switch p := s.lookUp(b.podHandle); {
	case p == nil:
	case err != nil:
		s.handleBindingError(p, callFailed)
	default:
		s.move(p, notQueued)
	}
}

// message says why a pod waits, where no diagnosis does.
type message string

func (m message) String() string { return string(m) }

// The ways in which a pod can lose the node that it was assumed on.
const (
	callFailed            message = "an API call failed"
	preemptedWhileWaiting message = "preempted before it was bound"
	volumesTimedOut       message = "binding volumes: timed out"
	provisioningFailed    message = "binding volumes: provisioning failed"
)

// handleBindingError forgets an assumed pod. It then backs off in full, even if the loop is idle.
func (s *Scheduler) handleBindingError(p *podState, why message) {
	h := s.move(p, inBackoff)
	s.forget(p)
	s.sendToBack(p)
	p.consecutiveErrors++
	p.patched = nil
	s.asyncPatch.Send(s.client, struct{}{})

	cause := record.CauseAPILatency
	switch why {
	case preemptedWhileWaiting:
		cause = record.CauseNodeCapacity
	case provisioningFailed:
		cause = record.CauseDiskCapacity
	case volumesTimedOut:
		cause = s.Waits.Account(p.Ref).LastCause()
	}
	s.Waits.Explain(p.Ref, why)
	if why == volumesTimedOut && slices.ContainsFunc(p.Claims, func(c cluster.Claim) bool { return c.Selector != nil && !c.Bound }) {
		cause = record.CauseVolume
		s.Waits.Explain(p.Ref, s.stuck(p, why, nil))
	}
	s.Waits.Wait(p.Ref, record.StageUnschedulable, cause)

	stalled := false
	if why != callFailed { // a call can succeed next time with no change in the cluster
		stalled = s.retries.count(&p.retryStreak, maxRepeats)
	}
	s.retryAt(s.backoffEnd(s.Engine.Now(), p.consecutiveErrors), h, stalled)
}
