package manifest

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/kueue"
)

// maxObjects bounds the objects that are imported, and with them the memory.
const maxObjects = 2_000_000

// word matches what is safe to repeat as the name of a kind or a field.
var word = regexp.MustCompile(`^[A-Za-z][\w.-]{0,99}$`)

// readValue reads an object, or a list of any depth. In a typed list such as a PodList, an item that
// names no type of its own has the type listed.
func (r *reader) readValue(file string, n *document.Node, listed typeMeta) error {
	if document.IsNull(n) {
		return nil
	}
	at := place{file: file, line: n.Line}
	if n.Kind == document.List {
		for _, item := range n.Content {
			if err := r.readValue(file, item, listed); err != nil {
				return err
			}
		}
		return nil
	}
	if key := document.RepeatedKey(n); key != nil {
		at.line = key.Line
		return at.errorf("a key at the top of the object is given twice; put a line of --- between objects")
	}
	t := typeMeta{
		apiVersion: cmp.Or(document.Text(n, "apiVersion"), listed.apiVersion),
		kind:       cmp.Or(document.Text(n, "kind"), listed.kind),
	}
	if ofItems, isList := t.ofItems(); isList && document.Get(n, "items") != nil {
		return r.readValue(file, document.Get(n, "items"), ofItems)
	}
	if t.group() == "kustomize.config.k8s.io" {
		return unrendered(file, kustomization)
	}
	if t.kind == "" && (document.Get(n, "Items") != nil || document.Get(n, "Spec") != nil && document.Get(n, "name") != nil) {
		return at.errorf("this has the internal field names that kubectl 1.8 and 1.9 wrote, such as Items and Spec; " +
			"dump it again with kubectl get -o yaml")
	}
	if t.kind == "" {
		t.kind = inferKind(file, n)
	}
	switch k := t.find(); {
	case k != nil:
		return r.readObject(&object{place: at, kind: k, apiVersion: t.apiVersion, value: k.create()}, n)
	case !word.MatchString(t.kind):
		r.warnf(at, "skipped a value that has no kind, and whose shape and path suggest none; "+
			"if it is an object, give it a kind")
	default:
		r.skip(at, t)
		r.noteOperand(at, t, n)
		r.warnOfKueueConfigMap(at, n)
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
		if !k.hasCommonName() {
			names = append(names, k.name)
		}
	}
	if hint := input.Suggest(t.kind, names); hint != "" {
		r.warnf(at, "skipped the unknown kind %s%s", t.kind, hint)
	}
}

func (r *reader) readObject(o *object, n *document.Node) error {
	id, err := r.decodeObject(o, n)
	if err != nil {
		return err
	}
	return r.add(id, o)
}

// decodeObject fills an object's value, and leaves the JSON of that in asJSON.
func (r *reader) decodeObject(o *object, n *document.Node) (identity, error) {
	id := identity{kind: o.kind.name, name: document.Text(n, "metadata", "name")}
	if prefix := document.Text(n, "metadata", "generateName"); id.name == "" && prefix != "" {
		id.name = fmt.Sprintf("%s%05d", prefix, len(r.objects))
	}
	if o.kind.group == kueue.ConfigGroup { // It is a file and has no name, and a later one replaces it.
		id.name = "kueue"
	}
	o.what = id.kind
	if len(validation.IsDNS1123Subdomain(id.name)) > 0 {
		return id, o.errorf("needs a metadata.name of at most 253 lower-case letters, digits, - and .")
	}
	o.what = id.kind + " " + id.name
	if o.kind.namespaced {
		id.namespace = cmp.Or(document.Text(n, "metadata", "namespace"), metav1.NamespaceDefault)
		if len(validation.IsDNS1123Label(id.namespace)) > 0 {
			return id, o.errorf("metadata.namespace must be at most 63 lower-case letters, digits and -")
		}
		o.what = id.kind + " " + id.namespace + "/" + id.name
	}
	d := decoder{reader: r, object: o, hostNetwork: document.Text(n, "spec", "hostNetwork")}
	d.shares = o.kind.name == "Pod" && document.Text(n, "metadata", "uid")+document.Text(n, "metadata", "resourceVersion") != ""
	r.asJSON = r.asJSON[:0]
	if err := d.decode(n, reflect.ValueOf(o.value).Elem()); err != nil {
		return id, err
	}
	o.value.SetName(id.name)
	o.value.SetNamespace(id.namespace)
	created := o.value.GetCreationTimestamp()
	o.stored = o.value.GetUID() != "" || o.value.GetResourceVersion() != "" || !created.IsZero()
	return id, nil
}

// add takes the object that was just decoded. A later copy of one replaces the earlier, as applying it would.
func (r *reader) add(id identity, o *object) error {
	if r.decoded == maxObjects {
		return o.errorf("the import has more than %d objects; leave out some kinds or namespaces", maxObjects)
	}
	o.serial = r.decoded
	r.decoded++
	if r.Snapshot != nil {
		r.Snapshot.add(o, r.asJSON)
	}
	switch earlier := r.index[id]; {
	case earlier == nil:
		r.index[id] = o
		r.objects = append(r.objects, o)
	case equality.Semantic.DeepEqual(earlier.value, o.value):
		r.warnf(o.place, "is given twice, and counts once")
		earlier.serial = o.serial
	default:
		r.warnf(o.place, "is given twice, with differences; this later one replaces the earlier")
		if o.value.GetUID() == "" {
			o.value.SetUID(earlier.value.GetUID()) // Owner references to the earlier copy must still hold.
		}
		*earlier = *o
	}
	return nil
}
