package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
)

func (s *Scheduler) disksReported(report apiserver.DiskReport) {
	before := s.claims.reported.FreeDisk(report.Node)
	if len(before) != len(report.Free) { // It is from a machine whose slot has had another shape since.
		return
	}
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

// reserveVolumes counts a pod's new claims against its node's disks, if reserving is on.
func (s *Scheduler) reserveVolumes(p *podState) {
	for i, claim := range p.claims {
		if !s.claims.get(claim).isPlaced() && s.needsReservation(p, i) {
			s.reserve(p, i)
		}
	}
}

func (s *Scheduler) needsReservation(p *podState, i int) bool {
	return s.claims.reserve && p.Claims[i].OnDisks() && !s.claims.get(p.claims[i]).Reserved
}

// reserve counts a pod's i-th claim against its node.
func (s *Scheduler) reserve(p *podState, i int) {
	room, _ := s.cache.PlaceVolume(p.Node, p.Claims[i].VolumeRequest)
	s.cache.AddVolume(p.Node, room)
	s.claims.edit(p.claims[i], func(info *claimInfo) {
		info.Reserved = true
		info.reservedOn = p.Node
		info.room = room
	})
}

func (s *Scheduler) unreserve(claim state.ClaimRef) {
	info := s.claims.get(claim)
	if !info.Reserved {
		return
	}
	node, room := info.reservedOn, info.room
	s.claims.edit(claim, func(info *claimInfo) {
		info.Reserved = false
		info.sent = false
	})
	s.cache.RemoveVolume(node, room)
	s.nodeChanged(node)
	s.requeueOn(plugins.StorageChanged)
}
