package scheduler

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

const (
	// A binding looks at its claims every volumePoll, and gives up after volumeTimeout.
	volumePoll    = time.Second
	volumeTimeout = 10 * time.Minute

	volumesTimedOut setback = "binding volumes: timed out"
	volumeRefused   setback = "binding volumes: provisioning failed"
)

// volumeBinder is the part of a binding that gets a pod's volumes made first. It
// spends a token to nominate the node, and one for each claim that it hands over.
type volumeBinder struct {
	nominate   *apiserver.Call[ticket]
	selectNode *apiserver.Call[selection]
	poll       *engine.Action[ticket]
}

type selection struct {
	ticket
	claim state.ClaimRef
	node  cluster.NodeID
}

func (s *Scheduler) startVolumeBinder() {
	sent := func(t ticket) { s.Waits.Work(t.pod, record.StageVolume, record.CauseAPILatency) }
	s.nominate = apiserver.NewCall(s.API, apiserver.Route[ticket]{
		Name: "nominate", Op: patchPod, Sent: sent,
		Done: func(t ticket, _ error) { s.selectNext(t) },
	})
	s.selectNode = apiserver.NewCall(s.API, apiserver.Route[selection]{
		Name:  "select node",
		Op:    apiserver.Op{Verb: apiserver.Update, Resource: apiserver.Claims},
		Sent:  func(c selection) { sent(c.ticket) },
		Serve: func(store *apiserver.Store, c selection) error { return store.SelectNode(c.claim, c.node) },
		Done:  s.selected,
	})
	s.poll = engine.NewAction(s.Engine, s.checkVolumes)
}

// volumesReady reports whether all of a pod's claims are bound, and whether one has lost its node.
func (s *Scheduler) volumesReady(e *entry) (ready, refused bool) {
	ready = true
	for _, claim := range e.claims {
		at := s.claims.view(claim)
		ready, refused = ready && at.bound && at.node == e.Node, refused || !at.placed || at.node != e.Node // a pod that shares the claim may have got there first
	}
	return ready, refused
}

func (s *Scheduler) selectNext(t ticket) {
	e := s.redeem(t)
	if e == nil {
		return
	}
	for ; e.selected < len(e.claims); e.selected++ {
		claim := e.claims[e.selected]
		if !s.claims.view(claim).placed {
			s.handOver(e, e.selected)
			s.Waits.Wait(e.Ref, record.StageThrottle, record.CauseSchedulerQPS)
			e.selected++
			s.selectNode.Send(s.client, selection{t, claim, e.Node})
			return
		}
	}
	s.Waits.Wait(e.Ref, record.StageVolume, record.CauseProvisioner)
	e.pollingSince = s.Engine.Now()
	e.timer = s.poll.After(volumeTimeout, t)
	s.checkVolumesSoon(e)
}

func (s *Scheduler) selected(c selection, err error) {
	if err == nil {
		s.selectNext(c.ticket)
		return
	}
	s.claims.edit(c.claim, unplace)
	s.unreserve(c.claim)
	if e := s.redeem(c.ticket); e != nil {
		s.retryAfterError(e, callFailed)
	}
}

// checkVolumesSoon brings forward the one poll that will find something, instead of firing them all.
func (s *Scheduler) checkVolumesSoon(e *entry) {
	if ready, refused := s.volumesReady(e); s.poll.Pending(e.timer) && (ready || refused) {
		next := e.pollingSince.Add(s.Engine.Now().Sub(e.pollingSince).Truncate(volumePoll) + volumePoll)
		s.poll.Cancel(&e.timer)
		e.timer = s.poll.At(next, ticket{e.Ref, e.ticket})
	}
}

func (s *Scheduler) checkVolumes(t ticket) {
	e := s.redeem(t)
	switch ready, refused := s.volumesReady(e); {
	case ready:
		s.sendBinding(e, t)
	case refused:
		s.retryAfterError(e, volumeRefused)
	default:
		s.retryAfterError(e, volumesTimedOut)
	}
}
