package scheduler

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// claims is the scheduler's belief about claims and disks. The cache's free space
// is what nodes last reported, less the reservations.
type claims struct {
	reserve  bool
	known    state.Map[state.Claim, claimView]
	unknown  claimView
	reported *cluster.State // only its free space
}

// claimView is kept while the claim has a node, a reservation or a user.
type claimView struct {
	placed, bound bool
	// A reservation is sent once the claim goes to the provisioner. From then on, only news
	// of the claim or a report ends it: a retained volume outlives its pod.
	reserved, sent   bool
	node, reservedOn cluster.NodeID
	volume           cluster.Volume
	users            []*entry
}

// view is only for reading.
func (c *claims) view(claim state.ClaimRef) *claimView {
	return cmp.Or(c.known.Get(claim), &c.unknown)
}

// edit changes a claim's view, and forgets one that has nothing left to say.
func (c *claims) edit(claim state.ClaimRef, change func(*claimView)) {
	v := c.known.Ensure(claim)
	if change(v); !v.placed && !v.reserved && len(v.users) == 0 {
		c.known.Drop(claim)
	}
}

func unplace(v *claimView) { v.placed, v.bound = false, false }

func (s *Scheduler) startClaims(reserve bool) {
	s.claims = claims{reserve: reserve, reported: cluster.NewState(s.cache.Resources(), s.cache.Nodes())}
	s.API.OnClaimPrefetch(s.claims.known.Prefetch)
	s.API.WatchClaims("scheduler", apiserver.ClaimRefused|apiserver.ClaimBound|apiserver.ClaimDeleted, s.claimChanged)
	s.API.WatchDisks("scheduler", s.disksReported)
}

func (s *Scheduler) claimChanged(ev apiserver.ClaimEvent) {
	if ev.Change == apiserver.ClaimBound {
		s.claims.edit(ev.Claim, func(v *claimView) { v.placed, v.bound, v.node = true, true, ev.Node })
		s.progressed()
	} else {
		s.claims.edit(ev.Claim, unplace)
	}
	if ev.Phase == record.ClaimPending { // no report will ever include it
		s.unreserve(ev.Claim)
	}
	for _, e := range s.claims.view(ev.Claim).users {
		switch {
		case e.place == parked:
			s.requeue(e)
		case e.place == inBinding:
			s.checkVolumesSoon(e)
		case e == s.deciding:
			s.missed = ^plugins.Events(0)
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
		s.progressed()
		s.nodeChanged(report.Node)
		s.wake(plugins.StorageChanged)
	}
}

// reserveVolumes counts a pod's new claims against its node, if reserving is on.
func (s *Scheduler) reserveVolumes(e *entry) {
	for i, claim := range e.claims {
		if !s.claims.view(claim).placed {
			s.reserve(e, i)
		}
	}
}

// reserve counts a pod's i-th claim, never twice, and reports whether that changed the cache.
func (s *Scheduler) reserve(e *entry, i int) bool {
	if !s.claims.reserve || s.claims.view(e.claims[i]).reserved {
		return false
	}
	volume, _ := s.cache.PlaceVolume(e.Node, e.template.Volumes[i])
	s.cache.AddVolume(e.Node, volume)
	s.claims.edit(e.claims[i], func(v *claimView) { v.reserved, v.reservedOn, v.volume = true, e.Node, volume })
	return true
}

// handOver notes that a pod's i-th claim is on its way to the provisioner.
func (s *Scheduler) handOver(e *entry, i int) {
	if s.reserve(e, i) { // it was refused since the decision, and lost its reservation
		s.nodeChanged(e.Node)
	}
	s.claims.edit(e.claims[i], func(v *claimView) { v.placed, v.bound, v.node, v.sent = true, false, e.Node, v.reserved })
}

func (s *Scheduler) unreserve(claim state.ClaimRef) {
	if was := *s.claims.view(claim); was.reserved {
		s.claims.edit(claim, func(v *claimView) { v.reserved, v.sent = false, false })
		s.cache.RemoveVolume(was.reservedOn, was.volume)
		s.nodeChanged(was.reservedOn)
		s.wake(plugins.StorageChanged)
	}
}

// unreserveUnsent frees the reservations of claims that the provisioner was never told of.
func (s *Scheduler) unreserveUnsent(e *entry) {
	for _, claim := range e.claims {
		if !s.claims.view(claim).sent {
			s.unreserve(claim)
		}
	}
}
