package replica

import (
	"slices"

	"github.com/ksim/ksim/sim/scenario"
)

// outdate begins a Deployment's rollout: its pods leave their slots, and run on until they may go.
func (c *replicas) outdate(s *set) {
	for _, at := range s.slots {
		if m := c.vacate(at, "RolledOut"); m != nil {
			s.outdated = append(s.outdated, m)
		}
	}
}

// rollDeployment deletes old pods while enough stay available, and fills empty slots within the surge.
func (c *replicas) rollDeployment(s *set) {
	size := len(s.slots)
	surge, slack := s.MaxSurge.Of(size, true), s.MaxUnavailable.Of(size, false)
	if surge == 0 {
		slack = max(1, slack)
	}
	filled, up := 0, 0
	for _, at := range s.slots {
		if at.pod != nil {
			filled++
		}
		if c.health(at.pod) == available {
			up++
		}
	}

	// New pods that are not up yet count against the slack, whatever the old ones' health.
	s.outdated = slices.DeleteFunc(s.outdated, func(m *member) bool { return m.lost })
	slices.SortStableFunc(s.outdated, func(a, b *member) int { return c.health(b) - c.health(a) })
	keep := min(len(s.outdated), max(0, size-slack-up))
	s.surplus, s.outdated = append(s.surplus, s.outdated[keep:]...), s.outdated[:keep]

	for _, at := range s.slots {
		if at.pod == nil && filled+keep < size+surge {
			filled++
			c.want(s, at, c.Engine.Now())
		}
	}
}

// rollInPlace deletes old pods from the last slot down, and lets each be replaced as if it were lost.
func (c *replicas) rollInPlace(s *set) {
	slack := max(1, s.MaxUnavailable.Of(len(s.slots), c.kind == scenario.KindDaemonSet))
	for _, at := range s.slots {
		if c.health(at.pod) < available {
			slack--
		}
	}
	for _, at := range slices.Backward(s.slots) {
		m := at.pod
		if !m.created {
			m.revision = s.object.Revision
		}
		// A DaemonSet loses nothing by replacing a pod that is not up, where a StatefulSet waits for it.
		free := c.kind == scenario.KindDaemonSet && c.health(m) < available
		if m.revision == s.object.Revision || slack <= 0 && !free {
			continue
		}
		if !free {
			slack--
		}
		s.surplus = append(s.surplus, c.vacate(at, ""))
		c.want(s, at, c.Engine.Now())
	}
}
