// Follows BindPodVolumes in pkg/scheduler/framework/plugins/volumebinding, v1.37.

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
	// A binding looks at its claims every volumePollInterval, and gives up after volumeTimeout.
	volumePollInterval = time.Second
	volumeTimeout      = 10 * time.Minute
)

// volumeBinder is the part of a binding that gets a pod's volumes made first. It spends
// a token to nominate the node, and one for each claim for which it selects that node.
type volumeBinder struct {
	nominate   *apiserver.Call[podHandle]
	selectNode *apiserver.Call[nodeSelection]
	poll       *engine.Action[podHandle]
}

type nodeSelection struct {
	podHandle
	claim state.ClaimRef
	node  cluster.NodeID
}

func (s *Scheduler) startVolumeBinder() {
	sent := func(h podHandle) { s.Waits.Work(h.pod, record.StageVolume, record.CauseAPILatency) }
	s.volumes.nominate = apiserver.NewCall(s.API, apiserver.Route[podHandle]{
		Name: "nominate",
		Op:   patchPod,
		Sent: sent,
		Done: func(h podHandle, _ error) { s.selectNodeForNextClaim(h) },
	})
	s.volumes.selectNode = apiserver.NewCall(s.API, apiserver.Route[nodeSelection]{
		Name:  "select node",
		Op:    apiserver.Op{Verb: apiserver.Update, Resource: apiserver.Claims},
		Sent:  func(c nodeSelection) { sent(c.podHandle) },
		Serve: func(store *apiserver.Store, c nodeSelection) error { return store.SelectNode(c.claim, c.node) },
		Done:  s.finishSelection,
	})
	s.volumes.poll = engine.NewAction(s.Engine, s.pollVolumes)
}

// volumesReady reports whether all of a pod's claims are bound on its node, and whether one has lost that node.
func (s *Scheduler) volumesReady(p *podState) (ready, lost bool) {
	ready = true
	for _, claim := range p.claims {
		info := s.claims.get(claim)
		// A pod that shares the claim may have taken it to another node first.
		elsewhere := info.node != p.Node
		ready = ready && info.bound && !elsewhere
		lost = lost || !info.hasNode || elsewhere
	}
	return ready, lost
}

func (s *Scheduler) bindVolumes(p *podState) {
	p.nextClaim = 0
	s.Waits.Wait(p.Ref, record.StageThrottle, record.CauseSchedulerQPS)
	s.volumes.nominate.Send(s.client, p.handle())
}

// selectNodeForNextClaim hands one more claim to the provisioner. After the last, it begins to poll.
func (s *Scheduler) selectNodeForNextClaim(h podHandle) {
	p := s.lookUp(h)
	if p == nil {
		return
	}
	for p.nextClaim < len(p.claims) {
		i := p.nextClaim
		p.nextClaim++
		if !s.claims.get(p.claims[i]).hasNode {
			s.assumeClaim(p, i)
			s.Waits.Wait(p.Ref, record.StageThrottle, record.CauseSchedulerQPS)
			s.volumes.selectNode.Send(s.client, nodeSelection{h, p.claims[i], p.Node})
			return
		}
	}
	s.Waits.Wait(p.Ref, record.StageVolume, record.CauseProvisioner)
	p.pollingSince = s.Engine.Now()
	p.volumePoll = s.volumes.poll.After(volumeTimeout, h)
	s.advancePoll(p)
}

func (s *Scheduler) finishSelection(c nodeSelection, err error) {
	if err == nil {
		s.selectNodeForNextClaim(c.podHandle)
		return
	}
	s.claims.edit(c.claim, (*claimInfo).clearNode)
	s.unreserve(c.claim)
	if p := s.lookUp(c.podHandle); p != nil {
		s.handleBindingError(p, callFailed)
	}
}

// advancePoll brings a pod's poll forward to the next interval, if that will find something.
// The polls that would find nothing are never fired: until then, the one timer stands at the timeout.
func (s *Scheduler) advancePoll(p *podState) {
	poll := s.volumes.poll
	if ready, lost := s.volumesReady(p); poll.Pending(p.volumePoll) && (ready || lost) {
		polled := s.Engine.Now().Sub(p.pollingSince).Truncate(volumePollInterval)
		poll.Cancel(&p.volumePoll)
		p.volumePoll = poll.At(p.pollingSince.Add(polled+volumePollInterval), p.handle())
	}
}

func (s *Scheduler) pollVolumes(h podHandle) {
	p := s.lookUp(h) // never nil, since a move cancels the poll
	switch ready, lost := s.volumesReady(p); {
	case ready:
		s.sendBinding(p)
	case lost:
		s.handleBindingError(p, provisioningFailed)
	default:
		s.handleBindingError(p, volumesTimedOut)
	}
}
