package realkarpenter

import (
	"context"
	"reflect"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// storeManager runs controllers on a store, with the watches, queues and rate limits that each registers.
// It has only the methods that controller-runtime's builder calls.
type storeManager struct {
	manager.Manager
	ctx   context.Context
	store *store
	// fail is told of each error that a controller returns.
	fail func(error)
}

func (m *storeManager) GetClient() client.Client   { return m.store }
func (m *storeManager) GetCache() cache.Cache      { return storeCache{store: m.store} }
func (m *storeManager) GetScheme() *runtime.Scheme { return scheme.Scheme }
func (m *storeManager) GetLogger() logr.Logger     { return logr.New(errorSink{m.fail}) }

func (m *storeManager) GetControllerOptions() config.Controller {
	return config.Controller{SkipNameValidation: new(true), RecoverPanic: new(false)}
}

func (m *storeManager) Add(controller manager.Runnable) error {
	go func() {
		if err := controller.Start(m.ctx); err != nil {
			m.fail(err)
		}
	}()
	return nil
}

type storeCache struct {
	cache.Cache
	store *store
}

func (storeCache) WaitForCacheSync(context.Context) bool { return true }

func (c storeCache) GetInformer(_ context.Context, obj client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	return storeInformer{store: c.store, kind: reflect.TypeOf(obj)}, nil
}

// storeInformer is also the registration of its handlers.
type storeInformer struct {
	cache.Informer
	store *store
	kind  reflect.Type
}

func (storeInformer) HasSynced() bool { return true }

func (i storeInformer) AddEventHandlerWithOptions(
	handler toolscache.ResourceEventHandler, _ toolscache.HandlerOptions,
) (toolscache.ResourceEventHandlerRegistration, error) {
	i.store.watch(i.kind, handler)
	return i, nil
}

// errorSink is a log that keeps only errors.
type errorSink struct{ fail func(error) }

func (errorSink) Init(logr.RuntimeInfo)                 {}
func (errorSink) Enabled(int) bool                      { return false }
func (errorSink) Info(int, string, ...any)              {}
func (s errorSink) Error(err error, _ string, _ ...any) { s.fail(err) }
func (s errorSink) WithValues(...any) logr.LogSink      { return s }
func (s errorSink) WithName(string) logr.LogSink        { return s }
