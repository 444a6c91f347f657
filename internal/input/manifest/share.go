package manifest

import (
	"crypto/sha256"
	"reflect"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/document"
)

// sharedTypes are those of the fields in which replicas are alike, and so can share their memory. That is safe only
// for pods that an API server has admitted already: what admission still changes in one it would change in all.
var sharedTypes = map[reflect.Type]bool{
	reflect.TypeFor[map[string]string]():                 true,
	reflect.TypeFor[[]metav1.OwnerReference]():           true,
	reflect.TypeFor[[]corev1.Container]():                true,
	reflect.TypeFor[corev1.ResourceRequirements]():       true,
	reflect.TypeFor[*corev1.Affinity]():                  true,
	reflect.TypeFor[[]corev1.Volume]():                   true,
	reflect.TypeFor[[]corev1.Toleration]():               true,
	reflect.TypeFor[[]corev1.TopologySpreadConstraint](): true,
	reflect.TypeFor[[]corev1.PodCondition]():             true,
	reflect.TypeFor[[]corev1.ContainerStatus]():          true,
}

// sharedKey tells values apart by their type and their JSON.
type sharedKey struct {
	of       reflect.Type
	checksum [sha256.Size]byte
	// hostNetwork is the pod's. It decides the defaults of the containers' ports.
	hostNetwork string
}

// sharedValue is numbered from 0, in the order read. In asJSON, that number stands for every copy but the first.
type sharedValue struct {
	value  reflect.Value
	number int
}

// share replaces the value of a field, whose JSON begins at an offset, by an equal one that an earlier pod has.
func (d *decoder) share(field reflect.Value, offset int) {
	key := sharedKey{field.Type(), sha256.Sum256(d.asJSON[offset:]), d.hostNetwork}
	first, exists := d.shared[key]
	if exists {
		d.reuse(first, field, offset)
	} else {
		first = sharedValue{reflect.ValueOf(field.Interface()), len(d.shared)}
		d.shared[key] = first
	}
	if d.numbered != nil {
		d.numbered = append(d.numbered, first)
	}
}

func (d *decoder) reuse(first sharedValue, field reflect.Value, offset int) {
	field.Set(first.value)
	d.asJSON = strconv.AppendInt(d.asJSON[:offset], int64(first.number), 10)
}

// reuseNumbered sets a field from the number that a snapshot has in its place, and reports whether it is such a number.
func (d *decoder) reuseNumbered(n *document.Node, field reflect.Value) bool {
	if d.numbered == nil || n.Kind != document.Scalar || document.IsNull(n) {
		return false
	}
	number, err := strconv.Atoi(n.Value)
	if err != nil || number < 0 || number >= len(d.numbered) || d.numbered[number].value.Type() != field.Type() {
		return false
	}
	d.reuse(d.numbered[number], field, len(d.asJSON))
	return true
}
