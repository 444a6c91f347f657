package blueprint

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/sim/scenario"
)

// Patch returns a spec with the changes of a rollout. Each field that the patch sets replaces the old one,
// but containers are patched in turn, each by its name.
func Patch(old, patch *corev1.PodSpec) *corev1.PodSpec {
	spec := old.DeepCopy()
	containers := patchContainers(spec.Containers, patch.Containers)
	initContainers := patchContainers(spec.InitContainers, patch.InitContainers)
	replaceFields(spec, patch.DeepCopy())
	spec.Containers = containers
	spec.InitContainers = initContainers
	return spec
}

// patchContainers takes a container with no name for the one at its index.
func patchContainers(containers, patches []corev1.Container) []corev1.Container {
	for i, patch := range patches {
		if patch.Name != "" {
			i = slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == patch.Name })
		}
		if i < 0 || i >= len(containers) {
			containers = append(containers, *patch.DeepCopy())
			continue
		}
		resources := patch.Resources.DeepCopy()
		admit.AddMissing(&resources.Requests, containers[i].Resources.Requests)
		admit.AddMissing(&resources.Limits, containers[i].Resources.Limits)
		replaceFields(&containers[i], patch.DeepCopy())
		containers[i].Resources = *resources
	}
	return containers
}

func replaceFields[T any](in, from *T) {
	target, source := reflect.ValueOf(in).Elem(), reflect.ValueOf(from).Elem()
	for i := range source.NumField() {
		if !source.Field(i).IsZero() {
			target.Field(i).Set(source.Field(i))
		}
	}
}

// PatchOf returns all that a rollout changes in a spec. Its cpu and memory go to the first container.
func PatchOf(e *scenario.Event) []*corev1.PodSpec {
	requests := corev1.ResourceList{}
	if e.CPU != nil {
		requests[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(*e.CPU), resource.DecimalSI)
	}
	if e.Memory != nil {
		requests[corev1.ResourceMemory] = *resource.NewQuantity(int64(*e.Memory), resource.BinarySI)
	}
	sizes := &corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}
	return []*corev1.PodSpec{&e.Spec, sizes}
}
