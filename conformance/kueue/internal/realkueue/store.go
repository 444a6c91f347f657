package realkueue

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// store is the API server and Kueue's client in one. It has only the methods that Kueue calls.
// Reads never lag. Watch events wait in a line, so that the controllers can be given them one at a time.
type store struct {
	client.Client
	// wrote is called after each write.
	wrote func()

	mu       sync.Mutex
	revision int
	tables   map[reflect.Type]map[client.ObjectKey]client.Object
	indexes  map[index]client.IndexerFunc
	handlers map[reflect.Type][]toolscache.ResourceEventHandler
	events   []func()
}

type index struct {
	kind  reflect.Type
	field string
}

func newStore(wrote func()) *store {
	return &store{
		wrote:    wrote,
		tables:   map[reflect.Type]map[client.ObjectKey]client.Object{},
		indexes:  map[index]client.IndexerFunc{},
		handlers: map[reflect.Type][]toolscache.ResourceEventHandler{},
	}
}

// watch tells a handler of each later write to a kind. All must watch before the first object is made.
func (s *store) watch(kind client.Object, handler toolscache.ResourceEventHandler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[reflect.TypeOf(kind)] = append(s.handlers[reflect.TypeOf(kind)], handler)
}

// mute ends all watches of a kind.
func (s *store) mute(kind client.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.handlers, reflect.TypeOf(kind))
}

// deliver gives the oldest event to its handler, and reports whether there was one.
func (s *store) deliver() bool {
	s.mu.Lock()
	if len(s.events) == 0 {
		s.mu.Unlock()
		return false
	}
	event := s.events[0]
	s.events = s.events[1:]
	s.mu.Unlock()
	event()
	return true
}

func (s *store) IndexField(_ context.Context, obj client.Object, field string, values client.IndexerFunc) error {
	s.indexes[index{reflect.TypeOf(obj), field}] = values
	return nil
}

func (s *store) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.tables[reflect.TypeOf(obj)][key]
	if stored == nil {
		return apierrors.NewNotFound(resourceOf(obj), key.Name)
	}
	copyInto(obj, stored)
	return nil
}

func (s *store) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	kind := reflect.PointerTo(reflect.ValueOf(list).Elem().FieldByName("Items").Type().Elem())
	s.mu.Lock()
	defer s.mu.Unlock()
	var items []runtime.Object
	for _, obj := range s.tables[kind] {
		if s.isSelected(obj, options) {
			items = append(items, obj.DeepCopyObject())
		}
	}
	return meta.SetList(list, items)
}

func (s *store) isSelected(obj client.Object, options *client.ListOptions) bool {
	if options.FieldSelector != nil {
		for _, wanted := range options.FieldSelector.Requirements() {
			values := s.indexes[index{reflect.TypeOf(obj), wanted.Field}]
			if values == nil {
				panic(fmt.Sprintf("a %T has no index of %s", obj, wanted.Field))
			}
			if !slices.Contains(values(obj), wanted.Value) {
				return false
			}
		}
	}
	return (options.Namespace == "" || options.Namespace == obj.GetNamespace()) &&
		(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(obj.GetLabels())))
}

func (*store) Scheme() *runtime.Scheme { return scheme }

func (*store) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(obj, scheme)
}

func copyInto(to, from runtime.Object) {
	reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from.DeepCopyObject()).Elem())
}

func resourceOf(obj client.Object) schema.GroupResource {
	return schema.GroupResource{Resource: reflect.TypeOf(obj).Elem().Name()}
}
