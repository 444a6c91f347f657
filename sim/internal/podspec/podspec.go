// Package podspec reads the parts of a pod's spec that more than one actor or plugin goes by.
package podspec

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/engine"
)

// GracePeriod returns how long a deleted pod may take to stop. It is never negative, and saturates instead of overflowing.
func GracePeriod(spec *corev1.PodSpec) time.Duration {
	seconds := ptr.Deref(spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	return engine.Seconds(float64(max(0, seconds)))
}

// LastingContainers lists those that run for as long as the pod does: its sidecars, and then its ordinary containers.
func LastingContainers(spec *corev1.PodSpec) []corev1.Container {
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool {
		return ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
	return append(sidecars, spec.Containers...)
}
