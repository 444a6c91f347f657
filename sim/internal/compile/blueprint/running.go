package blueprint

import (
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/podspec"
)

// RunningCPU returns the request against which an HPA measures a pod's use of CPU.
//
// Follows calculateRequests of pkg/controller/podautoscaler, v1.37.
func RunningCPU(spec *corev1.PodSpec) (running cluster.RunningCPU) {
	if pod := (&corev1.Pod{Spec: *spec}); resourcehelper.IsPodLevelRequestsSet(pod) {
		cpu, has := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[corev1.ResourceCPU]
		return cluster.RunningCPU{Milli: cpu.MilliValue(), IsPartial: !has}
	}
	for _, c := range podspec.LastingContainers(spec) {
		cpu, has := c.Resources.Requests[corev1.ResourceCPU]
		running.Milli += cpu.MilliValue()
		running.IsPartial = running.IsPartial || !has
	}
	return running
}
