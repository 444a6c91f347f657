package realkarpenter

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apiserver/pkg/storage/names"
	"sigs.k8s.io/controller-runtime/pkg/client"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Create stores a NodeClaim, which is all that Karpenter makes.
func (s *store) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	obj.SetName(names.SimpleNameGenerator.GenerateName(obj.GetGenerateName()))
	obj.SetUID(uuid.NewUUID())
	obj.SetCreationTimestamp(s.now())
	s.commit(obj)
	return nil
}

func (s *store) Delete(ctx context.Context, obj client.Object, _ ...client.DeleteOption) error {
	if node, isNode := obj.(*corev1.Node); isNode {
		return s.api.Client().CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{})
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	var claim v1.NodeClaim
	if err := s.Get(ctx, client.ObjectKeyFromObject(obj.(*v1.NodeClaim)), &claim); err != nil {
		return err
	}
	if claim.DeletionTimestamp == nil {
		claim.DeletionTimestamp = new(s.now())
		s.commit(&claim)
	}
	return nil
}

func (s *store) Patch(ctx context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	node, isNode := obj.(*corev1.Node)
	if !isNode || s.api == nil {
		return s.merge(ctx, obj, patch, false)
	}
	// The API server takes each patch for a strategic one. For what Karpenter changes in a node, that is the same.
	data, err := patch.Data(node)
	if err != nil {
		return err
	}
	patched, err := s.api.Client().CoreV1().Nodes().Patch(ctx, node.Name, types.StrategicMergePatchType, data,
		metav1.PatchOptions{})
	if err == nil {
		*node = *patched
	}
	return err
}

// merge applies a merge patch either to an object's status, or to the rest of it.
func (s *store) merge(ctx context.Context, obj client.Object, patch client.Patch, toStatus bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	old, next := emptyLike(obj), emptyLike(obj)
	if err := s.Get(ctx, client.ObjectKeyFromObject(obj), old); err != nil {
		return err
	}
	data, patchErr := patch.Data(obj)
	text, oldErr := json.Marshal(old)
	text, mergeErr := jsonpatch.MergePatch(text, data)
	if err := errors.Join(patchErr, oldErr, mergeErr, json.Unmarshal(text, next)); err != nil {
		return err
	}
	if next.GetResourceVersion() != old.GetResourceVersion() {
		return apierrors.NewConflict(resourceOf(obj), obj.GetName(), errors.New("it has changed"))
	}
	if toStatus {
		next = withStatus(old, next)
	} else {
		next = withStatus(next, old)
	}
	if !equality.Semantic.DeepEqual(old, next) {
		s.commit(next)
	}
	copyInto(obj, next)
	return nil
}

// commit stores a copy of an object's new version, or removes it if nothing holds back its deletion.
func (s *store) commit(obj client.Object) {
	s.revision++
	obj.SetResourceVersion(strconv.Itoa(s.revision))
	s.put(obj.DeepCopyObject().(client.Object), obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0)
}

// now is cut to whole seconds, as stored times are.
func (s *store) now() metav1.Time { return metav1.NewTime(s.clock.Now()).Rfc3339Copy() }

func emptyLike(obj client.Object) client.Object {
	return reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
}

// withStatus returns a copy of obj that has the status of another object.
func withStatus(obj, other client.Object) client.Object {
	result := obj.DeepCopyObject().(client.Object)
	reflect.ValueOf(result).Elem().FieldByName("Status").Set(reflect.ValueOf(other).Elem().FieldByName("Status"))
	return result
}

func (s *store) Status() client.SubResourceWriter { return subresources{s: s} }

func (s *store) SubResource(string) client.SubResourceClient { return subresources{s: s} }

// subresources serves patches of a status, and evictions.
type subresources struct {
	client.SubResourceClient
	s *store
}

func (r subresources) Patch(
	ctx context.Context, obj client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
) error {
	return r.s.merge(ctx, obj, patch, true)
}

func (r subresources) Create(_ context.Context, pod, _ client.Object, _ ...client.SubResourceCreateOption) error {
	err := r.s.api.Evict(pod.GetName())
	if err == nil {
		r.s.evictions.Add(1)
	}
	return err
}
