package manifest

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ksim/ksim/internal/input"
)

// word matches what is safe to repeat as the name of a kind or a field.
var word = regexp.MustCompile(`^[A-Za-z][\w.-]{0,99}$`)

// readValue takes an object, or a list of any depth. An item of a typed list has the type listed.
func (r *reader) readValue(file string, n *node, listed typeMeta) error {
	at := place{file: file, line: n.Line}
	if isNull(n) {
		return nil
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			if err := r.readValue(file, item, listed); err != nil {
				return err
			}
		}
		return nil
	}
	if key := repeatedKey(n); key != nil {
		return place{file: file, line: key.Line}.errorf("a key at the top of the object is given twice; put a line of --- between objects")
	}
	t := typeMeta{cmp.Or(textAt(n, "apiVersion"), listed.apiVersion), cmp.Or(textAt(n, "kind"), listed.kind)}
	if item, isList := strings.CutSuffix(t.kind, "List"); (isList || t.kind == "") && get(n, "items") != nil {
		if t.kind = item; item == "" {
			t.apiVersion = ""
		}
		return r.readValue(file, get(n, "items"), t)
	}
	if t.kind == "" {
		t.kind = inferKind(file, n)
	}
	switch k := t.find(); {
	case k != nil:
		return r.readObject(&object{place: at, kind: k, apiVersion: t.apiVersion, value: k.create()}, n)
	case !word.MatchString(t.kind):
		r.warnf(at, "skipped a value that has no kind, and whose shape and path suggest none; if it is an object, give it a kind")
	default:
		r.skip(at, t)
	}
	return nil
}

func repeatedKey(n *node) *node {
	seen := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if seen[key.Value] {
			return key
		}
		seen[key.Value] = true
	}
	return nil
}

func (r *reader) skip(at place, t typeMeta) {
	if group := t.group(); strings.Contains(group, ".") && word.MatchString(group) {
		r.Skipped[t.kind+"."+group]++
		return
	}
	r.Skipped[t.kind]++
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	if hint := input.Suggest(t.kind, names); hint != "" {
		r.warnf(at, "skipped the unknown kind %s%s", t.kind, hint)
	}
}

func (r *reader) readObject(o *object, n *node) error {
	id := identity{kind: o.kind.name, name: textAt(n, "metadata", "name")}
	if prefix := textAt(n, "metadata", "generateName"); id.name == "" && prefix != "" {
		id.name = fmt.Sprintf("%s%05d", prefix, len(r.objects))
	}
	o.what = id.kind
	if len(validation.IsDNS1123Subdomain(id.name)) > 0 {
		return o.errorf("needs a metadata.name of at most 253 lower-case letters, digits, - and .")
	}
	o.what = id.kind + " " + id.name
	if o.kind.namespaced {
		id.namespace = cmp.Or(textAt(n, "metadata", "namespace"), metav1.NamespaceDefault)
		if len(validation.IsDNS1123Label(id.namespace)) > 0 {
			return o.errorf("metadata.namespace must be at most 63 lower-case letters, digits and -")
		}
		o.what = id.kind + " " + id.namespace + "/" + id.name
	}
	d := decoder{reader: r, object: o}
	if err := d.decode(n, reflect.ValueOf(o.value).Elem()); err != nil {
		return err
	}
	o.value.SetName(id.name)
	o.value.SetNamespace(id.namespace)
	o.stored = o.value.GetUID() != "" || o.value.GetResourceVersion() != "" || !o.value.GetCreationTimestamp().Time.IsZero()
	r.add(id, o)
	return nil
}

// add lets a later copy of an object replace the earlier, as applying it would.
func (r *reader) add(id identity, o *object) {
	earlier := r.index[id]
	if earlier == nil {
		r.index[id] = o
		r.objects = append(r.objects, o)
		return
	}
	if equality.Semantic.DeepEqual(earlier.value, o.value) {
		r.warnf(o.place, "is given twice, and counts once")
		return
	}
	r.warnf(o.place, "is given twice, with differences; this later one replaces the earlier")
	if o.value.GetUID() == "" {
		o.value.SetUID(earlier.value.GetUID()) // What it owned stays its own.
	}
	*earlier = *o
}
