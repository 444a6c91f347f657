package scheduler

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/volumematch"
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
	matcher  *volumematch.Matcher
	infos    []*decide.ClaimInfo // a buffer
}

// claimInfo is kept while anything is known of the claim, or it has a user.
type claimInfo struct {
	decide.ClaimInfo
	// While the claim is Reserved, room is counted against reservedOn. The reservation is sent once the claim goes to
	// the provisioner. From then on, only news of the claim or a report ends it: a retained volume outlives its pod.
	sent       bool
	reservedOn cluster.NodeID
	room       cluster.Volume
	// assumedBy is the pod whose decision gave the claim its node or static volume, until that is written.
	assumedBy *podState
	users     []*podState
}

// isPlaced reports whether the claim has a node or a volume, so that a binding need only wait for it.
func (c *claimInfo) isPlaced() bool { return c.HasNode || c.Volume != nil }

// get is only for reading.
func (c *claimCache) get(claim state.ClaimRef) *claimInfo {
	return cmp.Or(c.known.Get(claim), &c.unknown)
}

// edit changes what is known of a claim, and forgets the claim if that leaves nothing.
func (c *claimCache) edit(claim state.ClaimRef, change func(*claimInfo)) {
	info := c.known.Ensure(claim)
	change(info)
	if len(info.users) == 0 && !info.isPlaced() && !info.Reserved && !info.Unmatched && info.Shared == nil {
		c.known.Drop(claim)
	}
}

// of returns what is known of each of a pod's claims, until its next call.
func (c *claimCache) of(p *podState) []*decide.ClaimInfo {
	c.infos = c.infos[:0]
	for _, claim := range p.claims {
		c.infos = append(c.infos, &c.get(claim).ClaimInfo)
	}
	return c.infos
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
		matcher:  volumematch.New(&s.cache.View),
	}
	s.API.WatchClaims("scheduler", decide.ClaimChanges, s.claimChanged)
	s.API.WatchDisks("scheduler", s.disksReported)
}

// resolveClaims sets the class that the plugins see of a pod that has no node, unless its claims turn it away.
func (s *Scheduler) resolveClaims(p *podState) decide.Refusal {
	infos := s.claims.of(p)
	p.Class = s.cache.ResolveClaims(p.created, infos)
	return decide.RefuseForClaims(p.created, infos)
}

// refreshClaims lets the attach limits count a placed pod's volumes under the drivers that they turned out to have.
func (s *Scheduler) refreshClaims(p *podState) {
	for i, claim := range p.claims {
		if volume := s.claims.get(claim).Volume; volume != nil && volume.Driver != p.Claims[i].Driver() {
			s.cache.SetClass(&p.PodInfo, s.cache.ResolveClaims(p.created, s.claims.of(p)))
			s.circumstancesChanged()
			return
		}
	}
}

func (s *Scheduler) claimChanged(ev apiserver.ClaimEvent) {
	s.circumstancesChanged()
	if s.claims.get(ev.Claim).assumedBy != nil {
		s.revertClaim(ev.Claim)
	}
	freed := false
	s.claims.edit(ev.Claim, func(info *claimInfo) { freed = s.cache.ObserveClaim(&info.ClaimInfo, ev) })
	if ev.Change != apiserver.ClaimRefused && ev.Change != apiserver.ClaimDeleted || freed {
		s.retries.noteChange()
	}
	if ev.Phase == record.ClaimPending { // no report will ever include it
		s.unreserve(ev.Claim)
	}
	if freed {
		s.volumeFreed()
	}
	s.tellUsers(ev.Claim)
}

// tellUsers lets the pods that wait for a claim look at it again.
func (s *Scheduler) tellUsers(claim state.ClaimRef) {
	for _, p := range s.claims.get(claim).users {
		s.release(p)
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

func (s *Scheduler) volumeFreed() {
	s.cacheChanged()
	s.requeueOn(plugins.StorageChanged)
}

// assumeClaims gives a pod's claims their static volumes as soon as the pod has its node, so that no other pod is
// promised the same. A shared claim gets that node too, so that its other users follow.
func (s *Scheduler) assumeClaims(p *podState) {
	matched := s.claims.matcher.Match(p.Claims, s.claimOrder(p), p.Node)
	for i, claim := range p.claims {
		volume := matched[i]
		if volume == nil && p.Claims[i].Key == "" || s.claims.get(claim).isPlaced() {
			continue
		}
		s.claims.edit(claim, func(info *claimInfo) {
			info.assumedBy = p
			info.Volume = volume
			info.HasNode = volume == nil
			info.Node = p.Node
		})
		if volume != nil {
			s.cache.SetTaken(volume, true)
		}
	}
}

// revertClaim takes back the node or the static volume that a claim was assumed to get.
func (s *Scheduler) revertClaim(claim state.ClaimRef) {
	info := s.claims.get(claim)
	if info.Bound {
		return
	}
	if volume := info.Volume; volume != nil {
		s.cache.SetTaken(volume, false)
		s.volumeFreed()
	}
	s.claims.edit(claim, func(info *claimInfo) {
		info.assumedBy = nil
		info.Volume = nil
		info.HasNode = false
	})
}

// releaseClaims undoes what a pod's decision did to claims that it never handed over.
func (s *Scheduler) releaseClaims(p *podState) {
	for _, claim := range p.claims {
		info := s.claims.get(claim)
		if info.assumedBy != nil && info.assumedBy != p {
			continue
		}
		if !info.sent {
			s.unreserve(claim)
		}
		if s.claims.get(claim).assumedBy == p {
			s.revertClaim(claim)
			s.tellUsers(claim)
		}
	}
}
