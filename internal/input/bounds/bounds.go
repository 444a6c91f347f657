// Package bounds holds the bounds that more than one reader checks. docs/reference/limits.md states them.
package bounds

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// Pods is the most pods of a whole run.
	Pods = 1_000_000_000
	// PodsAtOnce is the most pods that may be wanted at the same time.
	PodsAtOnce = 20_000_000
	// Quantity is the largest amount of a resource. It leaves room for scores, which multiply
	// an amount by 100, and is a whole number of thousands.
	Quantity = math.MaxInt64 / 100 / 1000 * 1000
	// LoadMilli is the highest load of a set, in thousandths of a core. A float64 holds a hundred times that exactly.
	LoadMilli = 1_000_000_000_000
	// TimelineRows bounds the memory that a step chosen by the user can take.
	TimelineRows = 500_000
)

// Units returns about how many of ksim's units a quantity has: thousandths for CPU.
func Units(name corev1.ResourceName, q resource.Quantity) float64 {
	if name == corev1.ResourceCPU {
		return q.AsApproximateFloat64() * 1000
	}
	return q.AsApproximateFloat64()
}

// Oversized returns the first resource, by name, of which the parts of a pod add up
// to more than Quantity, or "". A limit counts where it implies the request.
func Oversized(spec *corev1.PodSpec) (first corev1.ResourceName) {
	sums := map[corev1.ResourceName]float64{}
	add := func(r *corev1.ResourceRequirements) {
		for name, q := range r.Requests {
			sums[name] += Units(name, q)
		}
		for name, q := range r.Limits {
			if _, requested := r.Requests[name]; !requested {
				sums[name] += Units(name, q)
			}
		}
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			add(&containers[i].Resources)
		}
	}
	add(&corev1.ResourceRequirements{Requests: spec.Overhead})
	if spec.Resources != nil {
		add(spec.Resources)
	}
	for name, sum := range sums {
		if sum > Quantity && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// Quota returns a quota in ksim's units, with thousandths for CPU and GPUs. One above Quantity is as good as none.
func Quota(name corev1.ResourceName, q resource.Quantity) int64 {
	scale, perUnit := resource.Scale(0), 1.0
	if name == corev1.ResourceCPU || IsGPU(string(name)) {
		scale, perUnit = resource.Milli, 1000
	}
	if q.AsApproximateFloat64()*perUnit > Quantity {
		return Quantity
	}
	return q.ScaledValue(scale)
}

// NvidiaGPU is the name by which most pods' specs ask for whole GPUs.
const NvidiaGPU = "nvidia.com/gpu"

// IsGPU reports whether a quota of a resource counts both the pods that ask for NvidiaGPU and those with the key gpu.
func IsGPU(name string) bool { return name == "gpu" || name == NvidiaGPU }
