package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
)

// pinnedClasses is the classes of pods whose claims have nodes. Such a pod may retry for days,
// and with a new class each time, every plugin would be asked about every node again.
type pinnedClasses struct {
	classes map[pinnedKey]*cluster.Class
	// Buffers.
	pins    []cluster.NodeID
	volumes []cluster.VolumeRequest
}

type pinnedKey struct {
	unpinned *cluster.Class
	firstPin cluster.NodeID
	volumes  int
}

// awaitsImmediateClaim reports whether a pod has a claim that must be bound before the pod is scheduled, and is not.
func (s *Scheduler) awaitsImmediateClaim(p *podState) bool {
	for i, claim := range p.claims {
		if p.unpinned.Volumes[i].Immediate && !s.claims.get(claim).bound {
			return true
		}
	}
	return false
}

// pinToClaims sets the class that the plugins see: a pod whose claims have nodes is
// pinned there, and asks only for the space that is not counted yet.
func (s *Scheduler) pinToClaims(p *podState) {
	c := &s.pinned
	c.pins = c.pins[:0]
	c.volumes = c.volumes[:0]
	for i, claim := range p.claims {
		info := s.claims.get(claim)
		if info.hasNode && !slices.Contains(c.pins, info.node) {
			c.pins = append(c.pins, info.node)
		}
		if !info.reserved && !info.bound {
			c.volumes = append(c.volumes, p.unpinned.Volumes[i])
		}
	}
	p.Class = p.unpinned
	if len(c.pins) > 0 {
		p.Class = c.pin(p.unpinned)
	}
}

// pin returns a class with the pins and volumes that are in the buffers.
func (c *pinnedClasses) pin(unpinned *cluster.Class) *cluster.Class {
	const maxClasses = 1 << 14
	key := pinnedKey{unpinned, c.pins[0], len(c.volumes)}
	known := c.classes[key]
	if known != nil && slices.Equal(known.Pins, c.pins) && slices.Equal(known.Volumes, c.volumes) {
		return known
	}
	if c.classes == nil || len(c.classes) == maxClasses {
		c.classes = map[pinnedKey]*cluster.Class{}
	}
	class := new(*unpinned)
	class.Pins = slices.Clone(c.pins)
	class.Volumes = slices.Clone(c.volumes)
	c.classes[key] = class
	return class
}
