package blueprint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/sim/cluster"
)

// RunningCPU returns the request against which an HPA measures a pod's use of CPU.
//
// Follows calculateRequests of pkg/controller/podautoscaler, v1.37.
func RunningCPU(spec *corev1.PodSpec) (running cluster.RunningCPU) {
	if pod := (&corev1.Pod{Spec: *spec}); helpers.IsPodLevelRequestsSet(pod) {
		cpu, has := helpers.PodRequests(pod, helpers.PodResourcesOptions{})[corev1.ResourceCPU]
		return cluster.RunningCPU{Milli: cpu.MilliValue(), IsPartial: !has}
	}
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	for _, containers := range [][]corev1.Container{spec.Containers, sidecars} {
		for i := range containers {
			cpu, has := containers[i].Resources.Requests[corev1.ResourceCPU]
			running.Milli += cpu.MilliValue()
			running.IsPartial = running.IsPartial || !has
		}
	}
	return running
}
