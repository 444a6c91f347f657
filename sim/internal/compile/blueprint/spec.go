package blueprint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	helpers "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/sim/scenario"
)

// withDefaults returns a workload's spec as the API server would store it. The requests of the whole pod are
// left for later, since they follow from the sizes that each pod draws.
func withDefaults(w *scenario.Workload) *corev1.PodSpec {
	spec := w.Spec.DeepCopy()
	if len(spec.Containers) == 0 {
		spec.Containers = bareSpec().Containers
	}
	if w.Kind == scenario.KindDaemonSet {
		spec.Tolerations = append(spec.Tolerations, DaemonTolerations()...)
	}
	for name, amount := range w.Resources {
		asked := corev1.ResourceList{corev1.ResourceName(name): *resource.NewQuantity(int64(amount), resource.DecimalSI)}
		admit.AddMissing(&spec.Containers[0].Resources.Requests, asked)
	}
	admit.Default(spec)
	admit.TolerateOutages(spec)
	spec.SchedulerName = w.Spec.SchedulerName // Plugins know the default scheduler by an empty name.
	return spec
}

// ResourceNames lists the resources that a workload's pods ask for.
func ResourceNames(w *scenario.Workload) []string {
	spec := withDefaults(w)
	admit.DefaultPodResources(spec)
	var names []string
	for name := range helpers.PodRequests(&corev1.Pod{Spec: *spec}, helpers.PodResourcesOptions{}) {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// DaemonTolerations are what a DaemonSet's controller adds, so that its pods stay on nodes in trouble.
func DaemonTolerations() []corev1.Toleration {
	var tolerations []corev1.Toleration
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			tolerations = append(
				tolerations,
				corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect},
			)
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(
		corev1.TaintEffectNoSchedule,
		corev1.TaintNodeUnschedulable,
		corev1.TaintNodeDiskPressure,
		corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure,
	)
	return tolerations
}

func bareSpec() *corev1.PodSpec { return &corev1.PodSpec{Containers: make([]corev1.Container, 1)} }
