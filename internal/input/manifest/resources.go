package manifest

import (
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

func containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// addMissing gives list each resource that it lacks, from the first source that has it.
func addMissing(list *corev1.ResourceList, sources ...corev1.ResourceList) {
	for _, from := range sources {
		for name, quantity := range from {
			if *list == nil {
				*list = corev1.ResourceList{}
			}
			if _, ok := (*list)[name]; !ok {
				(*list)[name] = quantity.DeepCopy()
			}
		}
	}
}

// applyLimitRanges gives containers the defaults of their namespace. It runs after limits have become
// requests, so a container's own limit wins over a default request.
//
// Follows plugin/pkg/admission/limitranger, v1.37.
func (a *admission) applyLimitRanges(o *object, spec *corev1.PodSpec) {
	const simulatedAnyway = "the API server would refuse the pod, but it is simulated"
	for _, c := range containers(spec) {
		own := &c.Resources
		for _, item := range a.limits[o.value.GetNamespace()] {
			if item.Type != corev1.LimitTypeContainer || len(item.MaxLimitRequestRatio) > 0 {
				a.warnf(o.place, "of its namespace's LimitRange, "+
					"ratios and the bounds on whole pods and claims are not checked")
			}
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			addMissing(&own.Limits, item.Default, item.Max)
			addMissing(&own.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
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

// completePodResources gives a pod with limits of its own the requests of its containers, or else those limits.
func completePodResources(spec *corev1.PodSpec) {
	if spec.Resources == nil || len(spec.Resources.Limits) == 0 {
		return
	}
	sum := resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	for name := range sum {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory {
			delete(sum, name)
		}
	}
	addMissing(&spec.Resources.Requests, sum, spec.Resources.Limits)
}
