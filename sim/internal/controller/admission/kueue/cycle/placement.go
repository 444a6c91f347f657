package cycle

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/internal/workload"
)

// Placement is a pod's selector, affinity and tolerations. Pods that agree in those share one.
type Placement struct {
	spec   *corev1.PodSpec
	allows map[*workload.Flavor]bool
}

// PlacementOf returns the Placement of a spec. It is slow the first time that it sees one.
func (s *Scheduler) PlacementOf(spec *corev1.PodSpec) *Placement {
	if known := s.placementBySpec[spec]; known != nil {
		return known
	}
	rules := &corev1.PodSpec{NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations}
	text := rules.String()
	if s.placementByText[text] == nil {
		s.placementByText[text] = &Placement{spec: rules, allows: map[*workload.Flavor]bool{}}
	}
	s.placementBySpec[spec] = s.placementByText[text]
	return s.placementByText[text]
}

func (p *Placement) accepts(flavor *workload.Flavor) bool {
	allows, known := p.allows[flavor]
	if !known {
		allows = flavor.Suits(p.spec)
		p.allows[flavor] = allows
	}
	return allows
}
