package manifest

import (
	"crypto/sha256"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sharedTypes are those of the fields in which replicas are alike, and so can share their memory. That is safe only
// for pods that an API server has admitted already: what admit.Default then changes in one it would change in all.
var sharedTypes = map[reflect.Type]bool{
	reflect.TypeFor[map[string]string]():                 true,
	reflect.TypeFor[[]metav1.OwnerReference]():           true,
	reflect.TypeFor[[]corev1.Container]():                true,
	reflect.TypeFor[corev1.ResourceRequirements]():       true,
	reflect.TypeFor[*corev1.Affinity]():                  true,
	reflect.TypeFor[[]corev1.Toleration]():               true,
	reflect.TypeFor[[]corev1.TopologySpreadConstraint](): true,
	reflect.TypeFor[[]corev1.PodCondition]():             true,
	reflect.TypeFor[[]corev1.ContainerStatus]():          true,
}

// sharedValue tells values apart by their type and their JSON.
type sharedValue struct {
	of       reflect.Type
	checksum [sha256.Size]byte
	// hostNetwork is the pod's. It decides the defaults of the containers' ports.
	hostNetwork string
}

// share replaces the value of a field, whose JSON is given, by an equal one that an earlier pod has.
func (d *decoder) share(field reflect.Value, asJSON []byte) {
	key := sharedValue{field.Type(), sha256.Sum256(asJSON), d.hostNetwork}
	if earlier, exists := d.shared[key]; exists {
		field.Set(reflect.ValueOf(earlier))
		return
	}
	d.shared[key] = field.Interface()
}
