// Follows BindPodVolumes in pkg/scheduler/framework/plugins/volumebinding, v1.37.

package scheduler

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/volumematch"
	"github.com/ksim/ksim/sim/record"
)

const (
	// A binding looks at its claims every volumePollInterval, and gives up after volumeTimeout.
	volumePollInterval = time.Second
	volumeTimeout      = 10 * time.Minute
)

// volumeBinder is the part of a binding that gets a pod's volumes made first. It spends
// a token to nominate the node, and one for each claim to which it gives that node or a static volume.
type volumeBinder struct {
	nominate   *apiserver.Call[podHandle]
	selectNode *apiserver.Call[nodeSelection]
	poll       *engine.Action[podHandle]
	order      []int // a buffer
}

type nodeSelection struct {
	podHandle
	claim state.ClaimRef
	node  cluster.NodeID
	// volume is nil for a claim that goes to the provisioner.
	volume *cluster.PersistentVolume
}

func (s *Scheduler) startVolumeBinder() {
	sent := func(h podHandle) { s.Waits.Work(h.pod, record.StageVolume, record.CauseAPILatency) }
	s.volumes.nominate = apiserver.NewCall(s.API, apiserver.Route[podHandle]{
		Name:   "nominate",
		Op:     patchPod,
		Sent:   sent,
		Queued: func(h podHandle) func() { return s.Waits.AwaitServer(h.pod) },
		Done:   func(h podHandle, _ error) { s.selectNodeForNextClaim(h) },
	})
	s.volumes.selectNode = apiserver.NewCall(s.API, apiserver.Route[nodeSelection]{
		Name: "select node",
		OpOf: func(c nodeSelection) apiserver.Op {
			if c.volume != nil {
				return apiserver.Op{Verb: apiserver.Update, Resource: apiserver.Volumes}
			}
			return apiserver.Op{Verb: apiserver.Update, Resource: apiserver.Claims}
		},
		Sent:   func(c nodeSelection) { sent(c.podHandle) },
		Queued: func(c nodeSelection) func() { return s.Waits.AwaitServer(c.pod) },
		Serve: func(store *apiserver.Store, c nodeSelection) error {
			if c.volume != nil {
				return store.MatchClaim(c.claim, c.volume)
			}
			return store.SelectNode(c.claim, c.node)
		},
		Done: s.finishSelection,
	})
	s.volumes.poll = engine.NewAction(s.Engine, s.pollVolumes)
}

// volumesReady reports whether all of a pod's claims are bound within its node's reach, and whether one has lost that node.
func (s *Scheduler) volumesReady(p *podState) (ready, lost bool) {
	ready = true
	for _, claim := range p.claims {
		info := s.claims.get(claim)
		// A pod that shares the claim may have taken it to another node first.
		isHere := info.HasNode && info.Node == p.Node
		if info.Volume != nil {
			isHere = s.cache.Reaches(p.Node, info.Volume)
		}
		ready = ready && info.Bound && isHere
		lost = lost || !isHere
	}
	return ready, lost
}

func (s *Scheduler) bindVolumes(p *podState) {
	p.nextClaim = 0
	s.Waits.Wait(p.Ref, record.StageThrottle, record.CauseSchedulerQPS)
	s.volumes.nominate.Send(s.client, p.handle())
}

// selectNodeForNextClaim hands over one more claim. After the last, it begins to poll.
func (s *Scheduler) selectNodeForNextClaim(h podHandle) {
	p := s.lookUp(h)
	if p == nil {
		return
	}
	for _, i := range s.claimOrder(p)[p.nextClaim:] {
		p.nextClaim++
		if info := s.claims.get(p.claims[i]); !info.isPlaced() || info.assumedBy == p {
			volume := info.Volume
			s.handOver(p, i)
			s.Waits.Wait(p.Ref, record.StageThrottle, record.CauseSchedulerQPS)
			s.volumes.selectNode.Send(s.client, nodeSelection{h, p.claims[i], p.Node, volume})
			return
		}
	}
	s.Waits.Wait(p.Ref, record.StageVolume, record.CauseProvisioner)
	p.pollingSince = s.Engine.Now()
	p.volumePoll = s.volumes.poll.After(volumeTimeout, h)
	s.advancePoll(p)
}

// claimOrder lists the indexes of a pod's claims, smallest first, until its next call.
func (s *Scheduler) claimOrder(p *podState) []int {
	s.volumes.order = volumematch.SmallestFirst(s.volumes.order[:0], p.Claims)
	return s.volumes.order
}

// handOver notes that a pod's i-th claim is on its way to the provisioner or the volume controller.
func (s *Scheduler) handOver(p *podState, i int) {
	if s.needsReservation(p, i) { // it was refused since the decision, and lost its reservation
		s.reserve(p, i)
		s.nodeChanged(p.Node)
	}
	s.claims.edit(p.claims[i], func(info *claimInfo) {
		info.assumedBy = nil
		info.HasNode = info.Volume == nil
		info.Node = p.Node
		info.sent = info.Reserved
	})
}

func (s *Scheduler) finishSelection(c nodeSelection, err error) {
	if err == nil {
		s.selectNodeForNextClaim(c.podHandle)
		return
	}
	if info := s.claims.get(c.claim); info.Volume == c.volume && info.assumedBy == nil { // Otherwise there is newer news.
		s.revertClaim(c.claim)
	}
	s.unreserve(c.claim)
	if p := s.lookUp(c.podHandle); p != nil {
		s.handleBindingError(p, callFailed)
	}
	s.tellUsers(c.claim)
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
