package compile

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// asks says what kinds of resource the pods of each workload request. A workload with no pods is left out.
func (c *compiler) asks() []workload.Asks {
	all := make([]workload.Asks, len(c.Work.Workloads))
	for _, template := range c.Templates {
		a := &all[template.Workload]
		a.Workload = c.Work.Workloads[template.Workload].Name
		for name, amount := range resourcehelper.PodRequests(&corev1.Pod{Spec: *template.Spec}, resourcehelper.PodResourcesOptions{}) {
			a.Compute = a.Compute || !amount.IsZero() && (name == corev1.ResourceCPU || name == corev1.ResourceMemory)
			a.Devices = a.Devices || !amount.IsZero() && nodematch.IsExtended(string(name))
		}
	}
	// The sizes of the scenario's own workloads and of its traces are not in their templates.
	for i := range c.Scenario.Workloads {
		w, a := &c.Scenario.Workloads[i], &all[i]
		a.Compute = a.Compute || isAsked(w.CPU) || isAsked(w.Memory) || w.Kind == scenario.KindTopology
		a.Devices = a.Devices || isAsked(w.GPU) || len(w.Resources) > 0
	}
	for i, trace := range c.traces {
		a := &all[len(c.Scenario.Workloads)+i]
		for row := range trace.Pods {
			pod := &trace.Pods[row]
			a.Compute = a.Compute || pod.CPUMilli > 0 || pod.MemoryBytes > 0
			a.Devices = a.Devices || pod.GPUMilli > 0
		}
	}
	return slices.DeleteFunc(all, func(a workload.Asks) bool { return a.Workload == "" })
}

func isAsked[U ~int64](size *scenario.Dist[U]) bool { return size != nil && size.Mean() > 0 }
