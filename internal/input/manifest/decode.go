package manifest

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/kueue"
)

// dropped are the fields that are never decoded, wherever they stand. No decision
// depends on them, and all but the last may hold secrets.
var dropped = []string{"env", "envFrom", "command", "args", "httpHeaders", "message", "managedFields"}

// The annotations that are kept, because Kubernetes itself acts on them.
const (
	defaultClass     = "storageclass.kubernetes.io/is-default-class"
	betaDefaultClass = "storageclass.beta.kubernetes.io/is-default-class"
)

var keptAnnotations = []string{
	hpaMetrics, hpaBehavior,
	defaultClass, betaDefaultClass, corev1.BetaStorageClassAnnotation,
	"volume.kubernetes.io/selected-node", "pv.kubernetes.io/bind-completed", "pv.kubernetes.io/provisioned-by",
	"deployment.kubernetes.io/revision",
	corev1.PodDeletionCost, corev1.MirrorPodAnnotationKey,
	annotation.SafeToEvict, annotation.SafeToEvictLocalVolumes, annotation.ScaleDownDisabled, annotation.DoNotDisrupt,
	kueue.MinParallelismAnnotation,
}

// isKept also keeps the annotations in which TopoLVM reports a node's free space.
func isKept(annotation string) bool {
	return slices.Contains(keptAnnotations, annotation) || slices.Contains(kueue.Unmodelled, annotation) ||
		strings.HasPrefix(annotation, "capacity.topolvm.")
}

// retired are fields of older versions, which did nothing to scheduling.
var retired = []string{"clusterName", "initializers", "templateGeneration", "rollbackTo"}

// decoder fills a Kubernetes type from a tree. Unlike encoding/json it knows
// lines, minds the case of keys, and quotes no value in its errors.
type decoder struct {
	*reader
	object *object
	path   []string
}

func (d *decoder) at(n *document.Node) place {
	what := d.object.what
	if len(d.path) > 0 {
		what += ": " + strings.Join(d.path, ".")
	}
	return place{d.object.file, n.Line, what}
}

func (d *decoder) child(key string, n *document.Node, v reflect.Value) error {
	d.path = append(d.path, key)
	err := d.decode(n, v)
	d.path = d.path[:len(d.path)-1]
	return err
}

func (d *decoder) decode(n *document.Node, v reflect.Value) error {
	if document.IsNull(n) {
		return nil
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if want, isScalar := d.scalar(n, v); isScalar {
		if want != "" {
			return d.at(n).errorf("must be %s", want)
		}
		return nil
	}
	fill := d.mapping
	if v.Kind() == reflect.Slice {
		fill = d.list
	}
	if err := fill(n, v); err != nil {
		return err
	}
	if problem := check(v.Addr().Interface()); problem != nil {
		return d.at(n).errorf("%v", problem)
	}
	return nil
}

func (d *decoder) list(n *document.Node, v reflect.Value) error {
	if n.Kind != document.List {
		return d.at(n).errorf("must be a list")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		if document.IsNull(item) && v.Index(i).Kind() == reflect.Struct {
			return d.at(item).errorf("has an empty item")
		}
		if err := d.child(strconv.Itoa(i), item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// mapping fills a struct or a map.
func (d *decoder) mapping(n *document.Node, v reflect.Value) error {
	if n.Kind != document.Mapping {
		return d.at(n).errorf("must be a mapping of keys to values")
	}
	if key := document.RepeatedKey(n); key != nil {
		d.warnf(d.at(key), "a key is given twice, and the later value counts")
	}
	set := d.field
	if v.Kind() == reflect.Map {
		set = d.entry
	}
	for key, value := range document.Fields(n) {
		if err := set(key, value, v); err != nil {
			return err
		}
	}
	return nil
}

// entry sets one key of a map.
func (d *decoder) entry(key, n *document.Node, v reflect.Value) error {
	if d.path[len(d.path)-1] == "annotations" && !isKept(key.Value) {
		return nil
	}
	if v.Type() == reflect.TypeFor[corev1.ResourceList]() && document.IsNull(n) {
		if strings.IndexAny(key.Value, "0123456789") == 0 { // YAML reads {cpu: 1,5} as two keys.
			return d.at(key).errorf("a comma splits a quantity in two; %s", input.DecimalPoint)
		}
		d.warnf(d.at(key), "a resource has no value, which counts as 0")
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	value := reflect.New(v.Type().Elem()).Elem()
	err := d.child(key.Value, n, value)
	v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), value)
	return err
}

// field sets one field of a struct, or warns that the struct has no such field.
func (d *decoder) field(key, n *document.Node, v reflect.Value) error {
	name := key.Value
	fields := fieldsOf(v.Type())
	index, known := fields[name]
	switch {
	case known && slices.Contains(dropped, name):
	case name == "annotations" && n.Kind != document.Mapping:
	case known:
		field := v.FieldByIndex(index)
		field.SetZero()
		return d.child(name, n, field)
	case slices.Contains(retired, name):
	case len(d.path) > 0 && d.path[0] == "status" && d.object.kind.name != "Node":
		// People write the status of nodes only, so no other status has a slip that is worth a warning.
	case word.MatchString(name):
		hint := input.Suggest(name, sortedKeys(fields))
		d.warnf(d.at(key), "%s has no field %q, so it is ignored%s", v.Type().Name(), name, hint)
	default:
		d.warnf(d.at(key), "%s has no such field, so it is ignored", v.Type().Name())
	}
	return nil
}

// fieldCache holds the result of fieldsOf for each type.
var fieldCache sync.Map

// fieldsOf returns the index of the field for each JSON key of a struct.
func fieldsOf(t reflect.Type) map[string][]int {
	if fields, ok := fieldCache.Load(t); ok {
		return fields.(map[string][]int)
	}
	fields := map[string][]int{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			for inner, index := range fieldsOf(field.Type) {
				fields[inner] = slices.Concat(field.Index, index)
			}
		case name != "" && name != "-":
			fields[name] = field.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
