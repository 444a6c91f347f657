package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	restclient "k8s.io/client-go/rest"
	restfake "k8s.io/client-go/rest/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/policy"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
)

// apiServer hands the calls of a fake clientset to the real registries. Resources that have none are always empty.
type apiServer struct {
	client            clientset
	etcd              *etcd
	registries        map[string]registry
	binding, eviction rest.NamedCreater
	tolerations       *defaulttolerationseconds.Plugin
	recorder          *recorder
}

func newAPIServer(recorder *recorder, changed func(change)) (*apiServer, error) {
	s := &apiServer{
		client:      clientset{&fake.Clientset{}},
		etcd:        &etcd{tables: map[string]*table{}, changed: changed},
		tolerations: defaulttolerationseconds.NewDefaultTolerationSeconds(),
		recorder:    recorder,
	}
	s.tolerations.InspectFeatureGates(nil)
	s.client.AddReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		obj, err := s.serve(action)
		if apierrors.IsInvalid(err) {
			recorder.count(err.Error())
		}
		return obj != nil || err != nil, obj, err
	})
	s.client.AddWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		table := s.etcd.tables[action.GetResource().Resource]
		if table == nil {
			return true, watch.NewFake(), nil
		}
		fields := action.(clienttesting.WatchAction).GetWatchRestrictions().Fields
		return true, table.watch(!fields.Empty()), nil
	})
	return s, s.installRegistries()
}

func (s *apiServer) serve(action clienttesting.Action) (runtime.Object, error) {
	resource := action.GetResource()
	registry, served := s.registries[resource.Resource]
	if !served {
		if create, ok := action.(clienttesting.CreateActionImpl); ok && resource.Resource == "events" {
			s.recorder.countEvent(create.Object.(*corev1.Event))
		}
		return nil, nil
	}
	var updater rest.Updater = registry
	if action.GetSubresource() == "status" {
		updater = registry.status
	}
	ctx := requestContext(resource, action.GetSubresource(), action.GetNamespace())

	var result runtime.Object
	var err error
	switch action := action.(type) {
	case clienttesting.ListActionImpl:
		return s.list(action)
	case clienttesting.DeleteActionImpl:
		_, _, err := registry.Delete(ctx, action.Name, rest.ValidateAllObjectFunc, &action.DeleteOptions)
		return nil, err
	case clienttesting.GetActionImpl:
		result, err = registry.Get(ctx, action.Name, &metav1.GetOptions{})
	case clienttesting.CreateActionImpl:
		if binding, ok := action.Object.(*corev1.Binding); ok {
			return nil, s.bind(ctx, binding)
		}
		result, err = s.create(ctx, resource, action.Object)
	case clienttesting.UpdateActionImpl:
		result, err = update(ctx, updater, action.Object.(object).GetName(), func(runtime.Object) (runtime.Object, error) {
			return action.Object, nil
		})
	case clienttesting.PatchActionImpl:
		result, err = update(ctx, updater, action.Name, func(old runtime.Object) (runtime.Object, error) {
			return patched(old, resource.GroupVersion(), action.Patch)
		})
	default:
		panic(fmt.Sprintf("the API server does not serve %s on %s", action.GetVerb(), resource.Resource))
	}
	if err != nil {
		return nil, err
	}
	return toVersion(result, resource.GroupVersion())
}

func (s *apiServer) list(action clienttesting.ListActionImpl) (runtime.Object, error) {
	list, err := scheme.Scheme.New(action.Resource.GroupVersion().WithKind(action.Kind.Kind + "List"))
	if err != nil {
		return nil, err
	}
	if err := meta.SetList(list, s.etcd.tables[action.Resource.Resource].list()); err != nil {
		return nil, err
	}
	return list.DeepCopyObject(), nil
}

func (s *apiServer) create(
	ctx context.Context, resource schema.GroupVersionResource, obj runtime.Object,
) (runtime.Object, error) {
	if claim, ok := obj.(*corev1.PersistentVolumeClaim); ok {
		obj = s.admitClaim(claim.DeepCopy())
	}
	internal, err := toInternal(obj)
	if err != nil {
		return nil, err
	}
	attributes := admission.NewAttributesRecord(internal, nil, schema.GroupVersionKind{}, "", "", resource, "",
		admission.Create, nil, false, nil)
	if err := s.tolerations.Admit(ctx, attributes, nil); err != nil {
		return nil, err
	}
	return s.registries[resource.Resource].Create(ctx, internal, nil, &metav1.CreateOptions{})
}

func (s *apiServer) bind(ctx context.Context, binding *corev1.Binding) error {
	internal, err := toInternal(binding)
	if err != nil {
		return err
	}
	_, err = s.binding.Create(ctx, binding.Name, internal, nil, &metav1.CreateOptions{})
	return err
}

// evict does not go through the clientset, which serves one call at a time, since an eviction makes calls of its own.
func (s *apiServer) evict(name string) error {
	ctx := requestContext(corev1.SchemeGroupVersion.WithResource("pods"), "status", Namespace)
	eviction := &policy.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	result, err := s.eviction.Create(ctx, name, eviction, nil, &metav1.CreateOptions{})
	if status, ok := result.(*metav1.Status); ok && status.Status == metav1.StatusFailure {
		return &apierrors.StatusError{ErrStatus: *status}
	}
	return err
}

// update replaces an object by what next makes of it. next takes the internal form, and returns v1.
func update(
	ctx context.Context, updater rest.Updater, name string, next func(old runtime.Object) (runtime.Object, error),
) (runtime.Object, error) {
	info := rest.DefaultUpdatedObjectInfo(nil, func(_ context.Context, _, old runtime.Object) (runtime.Object, error) {
		obj, err := next(old)
		if err != nil {
			return nil, err
		}
		return toInternal(obj)
	})
	result, _, err := updater.Update(ctx, name, info, nil, nil, false, &metav1.UpdateOptions{})
	return result, err
}

func patched(internal runtime.Object, version schema.GroupVersion, patch []byte) (runtime.Object, error) {
	old, err := toVersion(internal.DeepCopyObject(), version)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	text, err = strategicpatch.StrategicMergePatch(text, patch, old)
	if err != nil {
		return nil, err
	}
	obj := emptyLike(old)
	return obj, json.Unmarshal(text, obj)
}

// toInternal sets an object's defaults, and converts it for a registry.
func toInternal(obj runtime.Object) (runtime.Object, error) {
	legacyscheme.Scheme.Default(obj)
	return legacyscheme.Scheme.UnsafeConvertToVersion(obj, runtime.InternalGroupVersioner)
}

// toVersion leaves out the object's kind, as a typed client does.
func toVersion(internal runtime.Object, version schema.GroupVersion) (runtime.Object, error) {
	obj, err := legacyscheme.Scheme.UnsafeConvertToVersion(internal, version)
	if err != nil {
		return nil, err
	}
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return obj, nil
}

func requestContext(resource schema.GroupVersionResource, subresource, namespace string) context.Context {
	return request.WithRequestInfo(request.WithNamespace(context.Background(), namespace), &request.RequestInfo{
		IsResourceRequest: true,
		APIGroup:          resource.Group,
		APIVersion:        resource.Version,
		Resource:          resource.Resource,
		Subresource:       subresource,
	})
}

// clientset adds to the fake one a REST client, through which the node lifecycle controller sends its Events.
type clientset struct{ *fake.Clientset }

type coreClient struct{ corev1client.CoreV1Interface }

func (c clientset) CoreV1() corev1client.CoreV1Interface { return coreClient{c.Clientset.CoreV1()} }

// RESTClient refuses every call, in a way that is not retried.
func (coreClient) RESTClient() restclient.Interface {
	return &restfake.RESTClient{
		NegotiatedSerializer: scheme.Codecs.WithoutConversion(),
		GroupVersion:         corev1.SchemeGroupVersion,
		Client: restfake.CreateHTTPClient(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
		}),
	}
}
