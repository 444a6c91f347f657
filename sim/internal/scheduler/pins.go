package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
)

// pinned is the classes of pods whose claims have nodes. Such a pod may retry for days,
// and with a new class each time, every plugin would be asked about every node again.
type pinned struct {
	classes map[pinnedKey]*cluster.Class
	// Buffers.
	pins    []cluster.NodeID
	volumes []cluster.VolumeRequest
}

type pinnedKey struct {
	template *cluster.Class
	first    cluster.NodeID
	volumes  int
}

// classify sets the class that the plugins see: a pod whose claims have nodes is
// pinned there, and asks only for the space that is not counted yet. It returns
// false while the pod waits for an Immediate claim.
func (s *Scheduler) classify(e *entry) bool {
	p := &s.pinned
	e.Class, p.pins, p.volumes = e.template, p.pins[:0], p.volumes[:0]
	for i, claim := range e.claims {
		v := s.claims.view(claim)
		if !v.bound && e.template.Volumes[i].Immediate {
			return false
		}
		if v.placed && !slices.Contains(p.pins, v.node) {
			p.pins = append(p.pins, v.node)
		}
		if !v.reserved && !v.bound {
			p.volumes = append(p.volumes, e.template.Volumes[i])
		}
	}
	if len(p.pins) > 0 {
		e.Class = p.class(e.template)
	}
	return true
}

// class returns a template with the pins and volumes in the buffers.
func (p *pinned) class(template *cluster.Class) *cluster.Class {
	const mostClasses = 1 << 14
	key := pinnedKey{template, p.pins[0], len(p.volumes)}
	if known := p.classes[key]; known != nil && slices.Equal(known.Pins, p.pins) && slices.Equal(known.Volumes, p.volumes) {
		return known
	}
	if p.classes == nil || len(p.classes) == mostClasses {
		p.classes = map[pinnedKey]*cluster.Class{}
	}
	class := new(*template)
	class.Pins, class.Volumes = slices.Clone(p.pins), slices.Clone(p.volumes)
	p.classes[key] = class
	return class
}
