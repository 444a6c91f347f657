// Package admit does to a pod's spec what the API server does before it stores one. Imported pods and the
// scenario's own both go through it.
//
// Follows pkg/apis/core/v1/defaults.go and plugin/pkg/admission, v1.37.
package admit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Containers lists a pod's init containers, and then the others.
func Containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// AddMissing gives list each resource that it lacks, from the first source that has it.
func AddMissing(list *corev1.ResourceList, sources ...corev1.ResourceList) {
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

// Default fills in the fields that a spec leaves out. A limit with no request becomes the request.
func Default(spec *corev1.PodSpec) {
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways)
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	if spec.TerminationGracePeriodSeconds == nil {
		spec.TerminationGracePeriodSeconds = new(int64(corev1.DefaultTerminationGracePeriodSeconds))
	}
	for _, c := range Containers(spec) {
		AddMissing(&c.Resources.Requests, c.Resources.Limits)
		for i := range c.Ports {
			port := &c.Ports[i]
			port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
			if spec.HostNetwork {
				port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
			}
		}
	}
}

// DefaultPodResources gives a pod with limits of its own the requests of its containers, or else those limits.
// It comes last, once the containers' requests are final.
func DefaultPodResources(spec *corev1.PodSpec) {
	if spec.Resources == nil || len(spec.Resources.Limits) == 0 {
		return
	}
	sum := resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	for name := range sum {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory {
			delete(sum, name)
		}
	}
	AddMissing(&spec.Resources.Requests, sum, spec.Resources.Limits)
}

// TolerateOutages lets a pod stay five minutes on a node that is not ready or not reachable, unless it says otherwise.
func TolerateOutages(spec *corev1.PodSpec) {
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		covers := func(t corev1.Toleration) bool {
			return cmp.Or(t.Key, key) == key && cmp.Or(t.Effect, corev1.TaintEffectNoExecute) == corev1.TaintEffectNoExecute
		}
		if slices.ContainsFunc(spec.Tolerations, covers) {
			continue
		}
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key:               key,
			Operator:          corev1.TolerationOpExists,
			Effect:            corev1.TaintEffectNoExecute,
			TolerationSeconds: new(int64(300)),
		})
	}
}

// ApplyLimitRange gives a container the defaults of one item of a LimitRange. It comes after Default,
// so a container's own limit wins over a default request.
//
// Follows plugin/pkg/admission/limitranger, v1.37.
func ApplyLimitRange(c *corev1.Container, item corev1.LimitRangeItem) {
	if item.Type == corev1.LimitTypeContainer {
		AddMissing(&c.Resources.Limits, item.Default, item.Max)
		AddMissing(&c.Resources.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
	}
}

// PodAffinityTerms lists the terms of affinity and anti-affinity, required or not. They are copies,
// but share their selectors with the pod.
func PodAffinityTerms(affinity *corev1.Affinity) []corev1.PodAffinityTerm {
	if affinity == nil {
		return nil
	}
	with := cmp.Or(affinity.PodAffinity, &corev1.PodAffinity{})
	against := cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	terms := slices.Concat(
		with.RequiredDuringSchedulingIgnoredDuringExecution,
		against.RequiredDuringSchedulingIgnoredDuringExecution,
	)
	for _, weighted := range slices.Concat(
		with.PreferredDuringSchedulingIgnoredDuringExecution,
		against.PreferredDuringSchedulingIgnoredDuringExecution,
	) {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return terms
}
