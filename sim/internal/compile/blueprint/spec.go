package blueprint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/sim/scenario"
)

// withDefaults returns a workload's spec as the API server would store it. The requests of the whole pod are
// left for later, since they follow from the sizes that each pod draws.
func withDefaults(w *scenario.Workload, limitRanges []corev1.LimitRange) *corev1.PodSpec {
	spec := w.Spec.DeepCopy()
	if len(spec.Containers) == 0 {
		spec.Containers = bareSpec().Containers
	}
	if w.Kind == scenario.KindDaemonSet {
		spec.Tolerations = WithDaemonTolerations(spec)
	}
	for name, amount := range w.Resources {
		asked := corev1.ResourceList{corev1.ResourceName(name): *resource.NewQuantity(int64(amount), resource.DecimalSI)}
		admit.AddMissing(&spec.Containers[0].Resources.Requests, asked)
	}
	admit.Default(spec)
	applyLimitRanges(spec, w.Namespace, limitRanges)
	if w.Kind.IsSet() {
		spec.ActiveDeadlineSeconds = nil // The API server refuses it there.
	}
	admit.TolerateOutages(spec)
	spec.SchedulerName = w.Spec.SchedulerName // Plugins know the default scheduler by an empty name.
	return spec
}

func applyLimitRanges(spec *corev1.PodSpec, namespace string, limitRanges []corev1.LimitRange) {
	for _, limitRange := range limitRanges {
		if limitRange.Namespace != namespace {
			continue
		}
		for _, item := range limitRange.Spec.Limits {
			for _, c := range admit.Containers(spec) {
				admit.ApplyLimitRange(c, item)
			}
		}
	}
}

// ResourceNames lists the resources that a workload's pods ask for.
func ResourceNames(w *scenario.Workload, limitRanges []corev1.LimitRange) []string {
	spec := withDefaults(w, limitRanges)
	admit.DefaultPodResources(spec)
	var names []string
	for name := range resourcehelper.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{}) {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

// WithDaemonTolerations returns a spec's tolerations with those that the DaemonSet controller adds,
// so that its pods stay on nodes in trouble. Each replaces one of the spec's own for the same taint.
func WithDaemonTolerations(spec *corev1.PodSpec) []corev1.Toleration {
	tolerations := slices.Clone(spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			added := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			tolerations = slices.DeleteFunc(tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&added) })
			tolerations = append(tolerations, added)
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule,
		corev1.TaintNodeUnschedulable, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return tolerations
}

func bareSpec() *corev1.PodSpec { return &corev1.PodSpec{Containers: make([]corev1.Container, 1)} }
