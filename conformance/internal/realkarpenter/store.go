package realkarpenter

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ksim/ksim/conformance/internal/controlplane"
)

// store is Karpenter's client, with a cache that never lags. It has only the methods that Karpenter calls.
type store struct {
	client.Client
	clock clock.PassiveClock
	// api has the nodes and pods, of which the store then holds copies. It is nil for a single decision.
	api *controlplane.Cluster
	// evictions counts those that were granted.
	evictions atomic.Int64

	// writing is held from the reading of an object until its new version is stored.
	writing  sync.Mutex
	revision int

	mu       sync.RWMutex
	tables   map[reflect.Type]map[client.ObjectKey]client.Object
	handlers map[reflect.Type][]toolscache.ResourceEventHandler
}

func newStore(clk clock.PassiveClock, api *controlplane.Cluster) *store {
	return &store{
		clock:    clk,
		api:      api,
		tables:   map[reflect.Type]map[client.ObjectKey]client.Object{},
		handlers: map[reflect.Type][]toolscache.ResourceEventHandler{},
	}
}

// put stores or removes an object, which nobody may modify afterwards, and tells the handlers.
func (s *store) put(obj client.Object, gone bool) {
	kind, key := reflect.TypeOf(obj), client.ObjectKeyFromObject(obj)
	s.mu.Lock()
	if s.tables[kind] == nil {
		s.tables[kind] = map[client.ObjectKey]client.Object{}
	}
	old := s.tables[kind][key]
	s.tables[kind][key] = obj
	if gone {
		delete(s.tables[kind], key)
	}
	handlers := s.handlers[kind]
	s.mu.Unlock()

	for _, handler := range handlers {
		switch {
		case gone:
			handler.OnDelete(obj)
		case old == nil:
			handler.OnAdd(obj, false)
		default:
			handler.OnUpdate(old, obj)
		}
	}
}

// watch tells a handler of the objects of a kind that exist, and of each later change.
func (s *store) watch(kind reflect.Type, handler toolscache.ResourceEventHandler) {
	s.mu.Lock()
	s.handlers[kind] = append(s.handlers[kind], handler)
	s.mu.Unlock()
	for _, obj := range s.all(kind) {
		handler.OnAdd(obj, true)
	}
}

// all returns the objects of a kind in no set order, as a real cache does. Nobody may modify them.
func (s *store) all(kind reflect.Type) []client.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return shuffled(slices.Collect(maps.Values(s.tables[kind])))
}

func shuffled[T any](items []T) []T {
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (s *store) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if _, isVolume := obj.(*corev1.PersistentVolume); isVolume { // Karpenter asks for one in its pod's namespace.
		key.Namespace = ""
	}
	s.mu.RLock()
	stored := s.tables[reflect.TypeOf(obj)][key]
	s.mu.RUnlock()
	if stored == nil {
		return apierrors.NewNotFound(resourceOf(obj), key.Name)
	}
	copyInto(obj, stored)
	return nil
}

func (s *store) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	options := (&client.ListOptions{}).ApplyOptions(opts)
	kind := reflect.PointerTo(reflect.ValueOf(list).Elem().FieldByName("Items").Type().Elem())
	var items []runtime.Object
	s.mu.RLock()
	for _, obj := range s.tables[kind] {
		if isSelected(obj, options) {
			items = append(items, obj.DeepCopyObject())
		}
	}
	s.mu.RUnlock()
	return meta.SetList(list, shuffled(items))
}

func isSelected(obj client.Object, options *client.ListOptions) bool {
	return (options.Namespace == "" || options.Namespace == obj.GetNamespace()) &&
		(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(obj.GetLabels()))) &&
		(options.FieldSelector == nil || options.FieldSelector.Matches(indexed{obj: obj}))
}

// indexed has the fields by which Karpenter selects objects.
type indexed struct {
	fields.Fields
	obj client.Object
}

func (i indexed) Get(field string) string {
	switch obj := i.obj.(type) {
	case *corev1.Pod:
		if field == "spec.nodeName" {
			return obj.Spec.NodeName
		}
	case *corev1.Node:
		if field == "spec.providerID" {
			return obj.Spec.ProviderID
		}
	case *v1.NodeClaim:
		if field == "status.providerID" {
			return obj.Status.ProviderID
		}
	}
	panic(fmt.Sprintf("a %T has no index of %s", i.obj, field))
}

func copyInto(to, from runtime.Object) {
	reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from.DeepCopyObject()).Elem())
}

func resourceOf(obj client.Object) schema.GroupResource {
	return schema.GroupResource{Resource: reflect.TypeOf(obj).Elem().Name()}
}
