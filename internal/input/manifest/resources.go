package manifest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/admit"
)

// applyLimitRanges gives containers the defaults of their namespace.
func (a *admission) applyLimitRanges(o *object, spec *corev1.PodSpec) {
	const simulatedAnyway = "the API server would refuse the pod, but it is simulated"
	for _, c := range admit.Containers(spec) {
		own := &c.Resources
		for _, item := range a.limits[o.value.GetNamespace()] {
			if item.Type != corev1.LimitTypeContainer || len(item.MaxLimitRequestRatio) > 0 {
				a.warnf(o.place, "of its namespace's LimitRange, "+
					"ratios and the bounds on whole pods and claims are not checked")
			}
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			admit.ApplyLimitRange(c, item)
			if exceeds(item.Min, own.Requests) || exceeds(own.Limits, item.Max) {
				a.warnf(o.place, "a container is outside its namespace's LimitRange; %s", simulatedAnyway)
			}
		}
		if exceeds(own.Requests, own.Limits) {
			a.warnf(o.place, "a container requests more than its limit; %s", simulatedAnyway)
		}
	}
}

// exceeds reports whether a has more than b of a resource that both list.
func exceeds(a, b corev1.ResourceList) bool {
	for name, quantity := range a {
		if bound, ok := b[name]; ok && quantity.Cmp(bound) > 0 {
			return true
		}
	}
	return false
}
