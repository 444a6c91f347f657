package scheduler

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/record"
)

// binding is a request to bind a pod. Any number run beside the loop.
type binding struct {
	ticket
	node    cluster.NodeID
	devices cluster.Devices
}

func (s *Scheduler) startBinding() {
	s.bind = apiserver.NewCall(s.API, apiserver.Route[binding]{
		Name: "bind",
		Op:   apiserver.Op{Verb: apiserver.Create, Resource: apiserver.Pods},
		Sent: func(b binding) {
			s.Waits.Work(b.pod, record.StageBind, record.CauseAPILatency)
			if s.legacy != nil {
				s.Waits.LoopWaitsFor(record.CauseAPILatency)
			}
		},
		Serve: func(store *apiserver.Store, b binding) error { return store.BindPod(b.pod, b.node, b.devices) },
		Done:  s.bound,
	})
}

// beginBinding takes an assumed pod on to its node, by way of its volumes.
func (s *Scheduler) beginBinding(e *entry) {
	t := s.move(e, inBinding)
	if ready, _ := s.volumesReady(e); ready {
		s.sendBinding(e, t)
		return
	}
	e.selected = 0
	s.Waits.Wait(e.Ref, record.StageThrottle, record.CauseSchedulerQPS)
	s.nominate.Send(s.client, t)
}

func (s *Scheduler) sendBinding(e *entry, t ticket) {
	s.Waits.Wait(e.Ref, record.StageThrottle, record.CauseSchedulerQPS)
	s.bind.Send(s.client, binding{t, e.Node, e.Devices})
}

func (s *Scheduler) bound(b binding, err error) {
	if s.legacy != nil {
		s.boundLegacy(b, err)
		return
	}
	switch e := s.redeem(b.ticket); {
	case e == nil:
	case err != nil:
		s.retryAfterError(e, callFailed)
	default:
		s.move(e, elsewhere)
	}
}
