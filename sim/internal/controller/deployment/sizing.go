package deployment

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/internal/workload"
)

// sizing works out, in one sync, the size that each of a Deployment's ReplicaSets should have next.
//
// Follows rolling.go, recreate.go and sync.go in pkg/controller/deployment, v1.37.
type sizing struct {
	sets []*replicaSet
	// sizes has one for each of sets. The last, at index newest, is that of the Deployment's template.
	sizes                              []int
	newest                             int
	replicas, maxSurge, maxUnavailable int
	rolls                              bool
}

func newSizing(d *deployment) *sizing {
	s := &sizing{
		sets:     d.replicaSets,
		newest:   len(d.replicaSets) - 1,
		replicas: d.Spec.Replicas,
		rolls:    d.Strategy != workload.Recreate,
	}
	for _, rs := range s.sets {
		s.sizes = append(s.sizes, rs.replicas)
	}
	if s.rolls {
		s.maxSurge = d.MaxSurge(s.replicas, true)
		s.maxUnavailable = d.MaxUnavailable(s.replicas, false)
		if s.maxSurge == 0 {
			s.maxUnavailable = max(1, s.maxUnavailable)
		}
		s.maxUnavailable = min(s.maxUnavailable, s.replicas)
	}
	return s
}

func (s *sizing) total() (pods int) {
	for _, size := range s.sizes {
		pods += size
	}
	return pods
}

// available is what a ReplicaSet's status says, less the pods that it is about to delete.
func (s *sizing) available(i int) int { return min(s.sets[i].written.Available, s.sizes[i]) }

// roll takes one step of a rolling update: it grows the new ReplicaSet if it can, and else shrinks the old ones.
func (s *sizing) roll() {
	was := s.sizes[s.newest]
	room := max(0, s.replicas+s.maxSurge-s.total())
	s.sizes[s.newest] = min(s.replicas, was+room)
	if s.sizes[s.newest] != was {
		return
	}
	minAvailable := s.replicas - s.maxUnavailable
	// New pods that are not available yet count against maxUnavailable, whatever the old ones' health.
	spare := s.total() - minAvailable - (was - s.available(s.newest))
	if spare <= 0 {
		return
	}
	// Old pods that are not available go first, since that costs nothing.
	available := s.available(s.newest)
	for i := range s.newest {
		available += s.available(i)
		unhealthy := min(spare, s.sizes[i]-s.available(i))
		s.sizes[i] -= unhealthy
		spare -= unhealthy
	}
	spare = max(0, available-minAvailable)
	for i := range s.newest {
		healthy := min(spare, s.sizes[i])
		s.sizes[i] -= healthy
		spare -= healthy
	}
}

// recreate empties the old ReplicaSets, and fills the new one only when their last pod has gone.
func (s *sizing) recreate() {
	oldAreGone := true
	for i, rs := range s.sets[:s.newest] {
		oldAreGone = oldAreGone && rs.replicas == 0 && rs.alive == 0
		s.sizes[i] = 0
	}
	if oldAreGone {
		s.sizes[s.newest] = s.replicas
	}
}

// isScalingEvent reports whether the Deployment's replicas have changed since a ReplicaSet was last sized.
func (s *sizing) isScalingEvent() bool {
	return slices.ContainsFunc(s.sets, func(rs *replicaSet) bool { return rs.replicas > 0 && rs.sizedFor != s.replicas })
}

// scale follows a change of replicas, and takes a rollout no further.
func (s *sizing) scale() {
	var active []int
	for i, size := range s.sizes {
		if size > 0 {
			active = append(active, i)
		}
	}
	newest := s.sets[s.newest]
	switch {
	case len(active) == 0:
		s.sizes[s.newest] = s.replicas
	case len(active) == 1:
		s.sizes[active[0]] = s.replicas
	case newest.replicas == s.replicas && newest.sizedFor == s.replicas && newest.written.Available == s.replicas:
		clear(s.sizes[:s.newest])
	case s.rolls:
		s.scaleInProportion(active)
	}
}

// scaleInProportion shares the change among the ReplicaSets of a rollout by their sizes.
func (s *sizing) scaleInProportion(active []int) {
	allowed := 0
	if s.replicas > 0 {
		allowed = s.replicas + s.maxSurge
	}
	left := allowed - s.total()
	grows := left > 0
	// The largest goes first. Among equals, the newer gains first and the older loses first.
	if grows {
		slices.Reverse(active)
	}
	slices.SortStableFunc(active, func(a, b int) int { return cmp.Compare(s.sizes[b], s.sizes[a]) })
	for _, i := range active {
		if left == 0 {
			break
		}
		share := int(math.Round(float64(s.sizes[i]*allowed)/float64(max(1, s.sets[i].sizedWithin)))) - s.sizes[i]
		if grows {
			share = min(share, left)
		} else {
			share = max(share, left)
		}
		s.sizes[i] += share
		left -= share
	}
	s.sizes[active[0]] = max(0, s.sizes[active[0]]+left)
}
