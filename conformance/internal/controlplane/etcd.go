package controlplane

import (
	"bytes"
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

// object is an object in its v1 form.
type object interface {
	runtime.Object
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// change is a write that was stored. Nobody may modify its object.
type change struct {
	kind     watch.EventType
	resource schema.GroupVersionResource
	object   object
}

// etcd keeps every resource in memory, under one rising resourceVersion.
type etcd struct {
	mu       sync.Mutex
	revision int
	tables   map[string]*table
	// changed is called with the lock held.
	changed func(change)
}

// table is the storage of one resource. It has only the methods that the registry calls for single objects.
type table struct {
	storage.Interface
	*etcd
	resource schema.GroupVersionResource
	rows     map[string]row
	watchers []*watcher
}

type row struct {
	object object
	// encoded lacks the resourceVersion, so that a write that changes nothing can be told.
	encoded []byte
}

type watcher struct {
	*watch.ProxyWatcher
	events chan watch.Event
	// unfinishedOnly is the scheduler's field selector, to which a pod that finishes is deleted.
	unfinishedOnly bool
}

// GetRESTOptions gives a registry its table.
func (e *etcd) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	t := &table{etcd: e, resource: resource.WithVersion("v1"), rows: map[string]row{}}
	e.tables[resource.Resource] = t
	return generic.RESTOptions{
		StorageConfig:           &storagebackend.ConfigForResource{},
		ResourcePrefix:          resource.Resource,
		EnableGarbageCollection: true,
		Decorator: func(
			*storagebackend.ConfigForResource, string, func(runtime.Object) (string, error), func() runtime.Object,
			func() runtime.Object, storage.AttrFunc, storage.IndexerFuncs, *cache.Indexers,
		) (storage.Interface, factory.DestroyFunc, error) {
			return t, func() {}, nil
		},
	}, nil
}

func (t *table) Versioner() storage.Versioner { return storage.APIObjectVersioner{} }

func (t *table) ReadinessCheck() error { return nil }

func (t *table) Get(_ context.Context, key string, _ storage.GetOptions, out runtime.Object) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.read(key, out)
}

func (t *table) Create(_ context.Context, key string, obj, out runtime.Object, _ uint64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, exists := t.rows[key]; exists {
		return storage.NewKeyExistsError(key, 0)
	}
	return t.write(key, obj, out)
}

func (t *table) GuaranteedUpdate(
	_ context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, _ runtime.Object,
) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	current := emptyLike(out)
	if err := t.read(key, current); err != nil && !ignoreNotFound {
		return err
	}
	if err := preconditions.Check(key, current); err != nil {
		return err
	}
	updated, _, err := update(current, storage.ResponseMeta{})
	if err != nil {
		return err
	}
	return t.write(key, updated, out)
}

func (t *table) Delete(
	ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions,
) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.read(key, out); err != nil {
		return err
	}
	if err := preconditions.Check(key, out); err != nil {
		return err
	}
	if err := validate(ctx, out); err != nil {
		return err
	}
	old := t.rows[key].object
	delete(t.rows, key)
	last := old.DeepCopyObject().(object)
	t.publish(watch.Deleted, old, last)
	out.(metav1.Object).SetResourceVersion(last.GetResourceVersion())
	return nil
}

func (t *table) read(key string, out runtime.Object) error {
	stored, exists := t.rows[key]
	if !exists {
		return storage.NewKeyNotFoundError(key, 0)
	}
	return legacyscheme.Scheme.Convert(stored.object.DeepCopyObject(), out, nil)
}

// write stores an object by way of its encoding, which cuts times to whole seconds as the real store does.
func (t *table) write(key string, internal, out runtime.Object) error {
	converted, err := legacyscheme.Scheme.UnsafeConvertToVersion(internal, t.resource.GroupVersion())
	if err != nil {
		return err
	}
	if t.resource.Resource == "persistentvolumeclaims" { // A new one gets its phase only from the store's defaults.
		legacyscheme.Scheme.Default(converted)
	}
	versioned := converted.(object)
	versioned.SetResourceVersion("")
	encoded, err := versioned.Marshal()
	if err != nil {
		return err
	}
	old, exists := t.rows[key]
	if bytes.Equal(encoded, old.encoded) {
		return t.read(key, out)
	}
	stored := emptyLike(versioned).(object)
	if err := stored.Unmarshal(encoded); err != nil {
		return err
	}
	t.rows[key] = row{stored, encoded}
	if exists {
		t.publish(watch.Modified, old.object, stored)
	} else {
		t.publish(watch.Added, nil, stored)
	}
	return t.read(key, out)
}

// publish gives obj the next resourceVersion, and tells everyone of it.
func (t *table) publish(kind watch.EventType, old, obj object) {
	t.revision++
	obj.SetResourceVersion(strconv.Itoa(t.revision))
	t.changed(change{kind, t.resource, obj})
	for _, w := range t.watchers {
		event := watch.Event{Type: kind, Object: obj}
		if w.unfinishedOnly && isFinished(obj) {
			if isFinished(old) {
				continue
			}
			event.Type = watch.Deleted
		}
		select {
		case w.events <- event:
		case <-w.StopChan():
		}
	}
}

// watch starts at the present. Nothing is missed, since every informer starts before the first write.
func (t *table) watch(unfinishedOnly bool) watch.Interface {
	t.mu.Lock()
	defer t.mu.Unlock()
	events := make(chan watch.Event, 64)
	w := &watcher{watch.NewProxyWatcher(events), events, unfinishedOnly}
	t.watchers = append(t.watchers, w)
	return w
}

// list returns the objects in order of name. Nobody may modify them.
func (t *table) list() (objects []runtime.Object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(t.rows)) {
		objects = append(objects, t.rows[key].object)
	}
	return objects
}

func emptyLike(obj runtime.Object) runtime.Object {
	return reflect.New(reflect.TypeOf(obj).Elem()).Interface().(runtime.Object)
}

func isFinished(obj object) bool {
	pod, ok := obj.(*corev1.Pod)
	return ok && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed)
}
