package manifest

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
)

// retired are fields of older versions, which did nothing to scheduling.
var retired = []string{"clusterName", "initializers", "templateGeneration", "rollbackTo"}

// decoder fills a Kubernetes type from a tree. Unlike encoding/json it knows
// lines, minds the case of keys, and quotes no value in its errors.
// It writes what it keeps to the reader's asJSON, from which the same value can be decoded again.
type decoder struct {
	*reader
	object *object
	path   []string
	// shares is set for a pod that shares memory with its like, and hostNetwork is that field of it.
	shares      bool
	hostNetwork string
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
		d.asJSON = append(d.asJSON, "null"...)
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
		d.writeScalar(n, v)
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
	d.asJSON = append(d.asJSON, '[')
	for i, item := range n.Content {
		if i > 0 {
			d.asJSON = append(d.asJSON, ',')
		}
		if document.IsNull(item) && v.Index(i).Kind() == reflect.Struct {
			return d.at(item).errorf("has an empty item")
		}
		if err := d.child(strconv.Itoa(i), item, v.Index(i)); err != nil {
			return err
		}
	}
	d.asJSON = append(d.asJSON, ']')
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
	if v.Type() == reflect.TypeFor[corev1.Volume]() {
		n = withoutTokenName(n)
	}
	set := d.field
	if v.Kind() == reflect.Map {
		set = d.entry
	}
	d.asJSON = append(d.asJSON, '{')
	for key, value := range document.Fields(n) {
		if err := set(key, value, v); err != nil {
			return err
		}
	}
	d.asJSON = append(d.asJSON, '}')
	return nil
}

func (d *decoder) writeKey(key string) {
	if d.asJSON[len(d.asJSON)-1] != '{' {
		d.asJSON = append(d.asJSON, ',')
	}
	d.asJSON = append(appendQuoted(d.asJSON, key), ':')
}

// writeScalar writes the value that v has just got from n.
func (d *decoder) writeScalar(n *document.Node, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[unread]():
		d.asJSON = append(d.asJSON, "{}"...)
	case v.Kind() == reflect.Bool:
		d.asJSON = strconv.AppendBool(d.asJSON, v.Bool())
	case v.CanInt():
		d.asJSON = strconv.AppendInt(d.asJSON, v.Int(), 10)
	case v.Kind() == reflect.String:
		d.asJSON = appendQuoted(d.asJSON, v.String())
	default:
		d.asJSON = appendQuoted(d.asJSON, document.Canonical(n))
	}
}

func appendQuoted(to []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // A string cannot fail.
			return append(to, quoted...)
		}
	}
	return append(append(append(to, '"'), text...), '"')
}

// entry sets one key of a map.
func (d *decoder) entry(key, n *document.Node, v reflect.Value) error {
	if !keepsEntry(d.path[len(d.path)-1], key.Value) {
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
	d.writeKey(key.Value)
	err := d.child(key.Value, n, value)
	v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), value)
	return err
}

// field sets one field of a struct, or warns that the struct has no such field.
func (d *decoder) field(key, n *document.Node, v reflect.Value) error {
	name := key.Value
	fields := fieldsOf(v.Type())
	f, known := fields[name]
	switch {
	case known && f.fate == ignored:
	case name == "annotations" && n.Kind != document.Mapping:
	case known:
		return d.knownField(name, n, f, v.FieldByIndex(f.index))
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

// knownField decodes a field, and then keeps as much of it as its fate says.
func (d *decoder) knownField(name string, n *document.Node, f structField, v reflect.Value) error {
	v.SetZero()
	keyAt := len(d.asJSON)
	d.writeKey(name)
	valueAt := len(d.asJSON)
	shares := d.shares
	if shares && f.isShared && d.reuseNumbered(n, v) {
		return nil
	}
	d.shares = shares && f.fate == kept
	err := d.child(name, n, v)
	d.shares = shares
	switch {
	case err != nil:
		return err
	case f.fate == dropped:
		v.SetZero()
		d.asJSON = d.asJSON[:keyAt]
	case f.fate == masked && !v.IsZero():
		d.asJSON = append(d.asJSON[:valueAt], mask(v)...)
	case shares && f.isShared:
		d.share(v, valueAt)
	}
	return nil
}

type structField struct {
	index    []int
	fate     fate
	isShared bool
}

// fieldCache holds the result of fieldsOf for each type.
var fieldCache sync.Map

// fieldsOf returns the field for each JSON key of a struct, with those of the structs that it inlines.
func fieldsOf(t reflect.Type) map[string]structField {
	if fields, ok := fieldCache.Load(t); ok {
		return fields.(map[string]structField)
	}
	fields := map[string]structField{}
	add := func(name string, index []int) {
		of := t.FieldByIndex(index).Type
		fate := fateOf(t, name, of)
		fields[name] = structField{index, fate, fate == kept && sharedTypes[of]}
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			for name, inner := range fieldsOf(field.Type) {
				add(name, slices.Concat(field.Index, inner.index))
			}
		case name != "" && name != "-":
			add(name, field.Index)
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
