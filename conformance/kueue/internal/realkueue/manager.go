package realkueue

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// storeManager runs controllers on a store, with the watches, queues and rate limits that each registers.
// It has only the methods that Kueue and controller-runtime's builder call.
type storeManager struct {
	manager.Manager
	store     *store
	runnables []manager.Runnable
}

func (m *storeManager) GetClient() client.Client     { return m.store }
func (m *storeManager) GetCache() cache.Cache        { return storeCache{store: m.store} }
func (*storeManager) GetScheme() *runtime.Scheme     { return scheme }
func (*storeManager) GetLogger() logr.Logger         { return logr.Discard() }
func (*storeManager) GetRESTMapper() meta.RESTMapper { return restMapper }

func (*storeManager) GetEventRecorder(string) events.EventRecorder { return &events.FakeRecorder{} }

func (*storeManager) GetControllerOptions() config.Controller {
	return config.Controller{SkipNameValidation: new(true), RecoverPanic: new(false)}
}

func (m *storeManager) Add(runnable manager.Runnable) error {
	m.runnables = append(m.runnables, runnable)
	return nil
}

type storeCache struct {
	cache.Cache
	store *store
}

func (storeCache) WaitForCacheSync(context.Context) bool { return true }

func (c storeCache) GetInformer(
	_ context.Context, kind client.Object, _ ...cache.InformerGetOption,
) (cache.Informer, error) {
	return storeInformer{store: c.store, kind: kind}, nil
}

// storeInformer is also the registration of its handlers.
type storeInformer struct {
	cache.Informer
	store *store
	kind  client.Object
}

func (storeInformer) HasSynced() bool { return true }

func (i storeInformer) AddEventHandlerWithOptions(
	handler toolscache.ResourceEventHandler, _ toolscache.HandlerOptions,
) (toolscache.ResourceEventHandlerRegistration, error) {
	i.store.watch(i.kind, handler)
	return i, nil
}
