package manifest

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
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
	defaultClass, betaDefaultClass, corev1.BetaStorageClassAnnotation,
	"volume.kubernetes.io/selected-node", "pv.kubernetes.io/bind-completed", "deployment.kubernetes.io/revision",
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

func (d *decoder) at(n *node) place {
	what := d.object.what
	if len(d.path) > 0 {
		what += ": " + strings.Join(d.path, ".")
	}
	return place{d.object.file, n.Line, what}
}

func (d *decoder) child(key string, n *node, v reflect.Value) error {
	d.path = append(d.path, key)
	err := d.decode(n, v)
	d.path = d.path[:len(d.path)-1]
	return err
}

func (d *decoder) decode(n *node, v reflect.Value) error {
	if isNull(n) {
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
	var err error
	switch isList := v.Kind() == reflect.Slice; {
	case isList && n.Kind != yaml.SequenceNode:
		return d.at(n).errorf("must be a list")
	case isList:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i := 0; i < len(n.Content) && err == nil; i++ {
			if isNull(n.Content[i]) && v.Index(i).Kind() == reflect.Struct {
				return d.at(n.Content[i]).errorf("has an empty item")
			}
			err = d.child(strconv.Itoa(i), n.Content[i], v.Index(i))
		}
	case n.Kind != yaml.MappingNode:
		return d.at(n).errorf("must be a mapping of keys to values")
	default:
		err = d.mapping(n, v)
	}
	if err != nil {
		return err
	}
	if problem := check(v.Addr().Interface()); problem != nil {
		return d.at(n).errorf("%v", problem)
	}
	return nil
}

func (d *decoder) mapping(n *node, v reflect.Value) error {
	if key := repeatedKey(n); key != nil {
		d.warnf(d.at(key), "a key is given twice, and the later value counts")
	}
	for i := 0; i < len(n.Content); i += 2 {
		set := d.field
		if v.Kind() == reflect.Map {
			set = d.entry
		}
		if err := set(n.Content[i], n.Content[i+1], v); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entry(key, n *node, v reflect.Value) error {
	if d.path[len(d.path)-1] == "annotations" && !slices.Contains(keptAnnotations, key.Value) {
		return nil
	}
	if v.Type() == reflect.TypeFor[corev1.ResourceList]() && isNull(n) {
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

func (d *decoder) field(key, n *node, v reflect.Value) error {
	name, fields := key.Value, fieldsOf(v.Type())
	index, known := fields[name]
	switch {
	case known && slices.Contains(dropped, name), name == "annotations" && n.Kind != yaml.MappingNode:
	case known:
		field := v.FieldByIndex(index)
		field.SetZero()
		return d.child(name, n, field)
	case slices.Contains(retired, name), len(d.path) > 0 && d.path[0] == "status" && d.object.kind.name != "Node":
	case word.MatchString(name):
		d.warnf(d.at(key), "%s has no field %q, so it is ignored%s", v.Type().Name(), name, input.Suggest(name, sortedKeys(fields)))
	default:
		d.warnf(d.at(key), "%s has no such field, so it is ignored", v.Type().Name())
	}
	return nil
}

var fieldCache sync.Map

// fieldsOf returns where each JSON key of a struct leads.
func fieldsOf(t reflect.Type) map[string][]int {
	if fields, ok := fieldCache.Load(t); ok {
		return fields.(map[string][]int)
	}
	fields := map[string][]int{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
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
