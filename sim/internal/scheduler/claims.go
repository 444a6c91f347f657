package scheduler

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// claimCache is the scheduler's belief about claims and disks. The free space in the
// scheduler's cache is what nodes last reported, less the reservations.
type claimCache struct {
	reserve  bool // the scenario's storage.reserve
	known    *state.Map[state.Claim, claimInfo]
	unknown  claimInfo      // stands for every other claim
	reported *cluster.State // only its free space is used
}

// claimInfo is kept while the claim has a node, a reservation or a user.
type claimInfo struct {
	// hasNode is set once node is selected for the claim, and bound once its volume is made there.
	hasNode, bound bool
	// reserved is set while volume is counted against reservedOn. The reservation is sent once the claim goes to
	// the provisioner. From then on, only news of the claim or a report ends it: a retained volume outlives its pod.
	reserved, sent   bool
	node, reservedOn cluster.NodeID
	volume           cluster.Volume
	users            []*podState
}

func (c *claimInfo) clearNode() {
	c.hasNode = false
	c.bound = false
}

// get is only for reading.
func (c *claimCache) get(claim state.ClaimRef) *claimInfo {
	return cmp.Or(c.known.Get(claim), &c.unknown)
}

// edit changes what is known of a claim, and forgets the claim if that leaves nothing.
func (c *claimCache) edit(claim state.ClaimRef, change func(*claimInfo)) {
	info := c.known.Ensure(claim)
	change(info)
	if !info.hasNode && !info.reserved && len(info.users) == 0 {
		c.known.Drop(claim)
	}
}

func (c *claimCache) addUser(p *podState) {
	for _, claim := range p.claims {
		c.edit(claim, func(info *claimInfo) { info.users = append(info.users, p) })
	}
}

func (c *claimCache) removeUser(p *podState) {
	for _, claim := range p.claims {
		c.edit(claim, func(info *claimInfo) {
			info.users = slices.DeleteFunc(info.users, func(user *podState) bool { return user == p })
		})
	}
}

func (s *Scheduler) startClaims(reserve bool) {
	s.claims = claimCache{
		reserve:  reserve,
		known:    state.NewMap[claimInfo](s.Columns.Claims),
		reported: cluster.NewState(s.cache.Resources(), s.cache.Nodes()),
	}
	s.API.WatchClaims("scheduler", apiserver.ClaimRefused|apiserver.ClaimBound|apiserver.ClaimDeleted, s.claimChanged)
	s.API.WatchDisks("scheduler", s.disksReported)
}

func (s *Scheduler) claimChanged(ev apiserver.ClaimEvent) {
	if ev.Change == apiserver.ClaimBound {
		s.claims.edit(ev.Claim, func(info *claimInfo) {
			info.hasNode = true
			info.bound = true
			info.node = ev.Node
		})
		s.retries.noteChange()
	} else {
		s.claims.edit(ev.Claim, (*claimInfo).clearNode)
	}
	if ev.Phase == record.ClaimPending { // no report will ever include it
		s.unreserve(ev.Claim)
	}
	for _, p := range s.claims.get(ev.Claim).users {
		switch {
		case p.location == inUnschedulablePods:
			s.requeue(p)
		case p.location == inBinding:
			s.advancePoll(p)
		case p == s.cycle.pod:
			s.cycle.inFlightEvents = decide.AnyEvent
		}
	}
}

func (s *Scheduler) disksReported(report apiserver.DiskReport) {
	before := s.claims.reported.FreeDisk(report.Node)
	changed := !slices.Equal(before, report.Free)
	for i, was := range before {
		s.cache.AddFreeDisk(report.Node, i, report.Free[i]-was)
		s.claims.reported.AddFreeDisk(report.Node, i, report.Free[i]-was)
	}
	for _, claim := range report.Made {
		s.unreserve(claim)
	}
	if changed {
		s.retries.noteChange()
		s.nodeChanged(report.Node)
		s.requeueOn(plugins.StorageChanged)
	}
}

// reserveVolumes counts a pod's new claims against its node, if reserving is on.
func (s *Scheduler) reserveVolumes(p *podState) {
	for i, claim := range p.claims {
		if !s.claims.get(claim).hasNode && s.needsReservation(claim) {
			s.reserve(p, i)
		}
	}
}

func (s *Scheduler) needsReservation(claim state.ClaimRef) bool {
	return s.claims.reserve && !s.claims.get(claim).reserved
}

// reserve counts a pod's i-th claim against its node.
func (s *Scheduler) reserve(p *podState, i int) {
	volume, _ := s.cache.PlaceVolume(p.Node, p.unpinned.Volumes[i])
	s.cache.AddVolume(p.Node, volume)
	s.claims.edit(p.claims[i], func(info *claimInfo) {
		info.reserved = true
		info.reservedOn = p.Node
		info.volume = volume
	})
}

// assumeClaim notes that a pod's i-th claim is on its way to the provisioner, with the pod's node selected.
func (s *Scheduler) assumeClaim(p *podState, i int) {
	if s.needsReservation(p.claims[i]) { // it was refused since the decision, and lost its reservation
		s.reserve(p, i)
		s.nodeChanged(p.Node)
	}
	s.claims.edit(p.claims[i], func(info *claimInfo) {
		info.hasNode = true
		info.bound = false
		info.node = p.Node
		info.sent = info.reserved
	})
}

func (s *Scheduler) unreserve(claim state.ClaimRef) {
	was := *s.claims.get(claim)
	if !was.reserved {
		return
	}
	s.claims.edit(claim, func(info *claimInfo) {
		info.reserved = false
		info.sent = false
	})
	s.cache.RemoveVolume(was.reservedOn, was.volume)
	s.nodeChanged(was.reservedOn)
	s.requeueOn(plugins.StorageChanged)
}

// unreserveUnsent frees the reservations of claims that the provisioner was never told of.
func (s *Scheduler) unreserveUnsent(p *podState) {
	for _, claim := range p.claims {
		if !s.claims.get(claim).sent {
			s.unreserve(claim)
		}
	}
}
