package realkueue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Create gives out UIDs in rising order. Real ones are random, so this is one of the orders that a cluster can have.
func (s *store) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := reflect.TypeOf(obj)
	if s.tables[kind][client.ObjectKeyFromObject(obj)] != nil {
		return apierrors.NewAlreadyExists(resourceOf(obj), obj.GetName())
	}
	if s.tables[kind] == nil {
		s.tables[kind] = map[client.ObjectKey]client.Object{}
	}
	obj.SetUID(types.UID(fmt.Sprintf("%08d", s.revision)))
	obj.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	obj.SetGeneration(1)
	s.commit(nil, obj.DeepCopyObject().(client.Object))
	obj.SetResourceVersion(strconv.Itoa(s.revision))
	return nil
}

func (s *store) Update(_ context.Context, obj client.Object, _ ...client.UpdateOption) error {
	return s.write(obj, nil, false)
}

func (s *store) Patch(_ context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return s.write(obj, patch, false)
}

func (s *store) Status() client.SubResourceWriter { return statusWriter{s: s} }

type statusWriter struct {
	client.SubResourceWriter
	s *store
}

func (w statusWriter) Update(_ context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
	return w.s.write(obj, nil, true)
}

func (w statusWriter) Patch(
	_ context.Context, obj client.Object, patch client.Patch, _ ...client.SubResourcePatchOption,
) error {
	return w.s.write(obj, patch, true)
}

// write changes either an object's status or the rest of it. With no patch it takes that part whole.
func (s *store) write(obj client.Object, patch client.Patch, toStatus bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.tables[reflect.TypeOf(obj)][client.ObjectKeyFromObject(obj)]
	if old == nil {
		return apierrors.NewNotFound(resourceOf(obj), obj.GetName())
	}
	next, err := asReceived(old, obj, patch)
	if err != nil {
		return err
	}
	if next.GetResourceVersion() != old.GetResourceVersion() {
		return apierrors.NewConflict(resourceOf(obj), obj.GetName(), errors.New("it has changed"))
	}
	if toStatus {
		next = withStatus(old, next)
	} else {
		next = withStatus(next, old)
		if !equality.Semantic.DeepEqual(field(old, "Spec").Interface(), field(next, "Spec").Interface()) {
			next.SetGeneration(old.GetGeneration() + 1)
		}
	}
	if !equality.Semantic.DeepEqual(old, next) {
		s.commit(old, next)
	}
	copyInto(obj, next)
	return nil
}

// asReceived passes a write through JSON, which cuts its times to whole seconds as a real one does.
func asReceived(old, obj client.Object, patch client.Patch) (client.Object, error) {
	next := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	if patch == nil {
		text, err := json.Marshal(obj)
		return next, errors.Join(err, json.Unmarshal(text, next))
	}
	if patch.Type() != types.MergePatchType {
		return nil, fmt.Errorf("a patch of type %s is not served", patch.Type())
	}
	data, patchErr := patch.Data(obj)
	text, oldErr := json.Marshal(old)
	text, mergeErr := jsonpatch.MergePatch(text, data)
	return next, errors.Join(patchErr, oldErr, mergeErr, json.Unmarshal(text, next))
}

// commit stores an object's new version, which nobody may modify afterwards, and lines up its events.
func (s *store) commit(old, next client.Object) {
	s.revision++
	next.SetResourceVersion(strconv.Itoa(s.revision))
	kind := reflect.TypeOf(next)
	s.tables[kind][client.ObjectKeyFromObject(next)] = next
	for _, handler := range s.handlers[kind] {
		if old == nil {
			s.events = append(s.events, func() { handler.OnAdd(next, false) })
		} else {
			s.events = append(s.events, func() { handler.OnUpdate(old, next) })
		}
	}
	s.wrote()
}

// withStatus returns a copy of obj that has the status of another object. A ResourceFlavor has none.
func withStatus(obj, other client.Object) client.Object {
	result := obj.DeepCopyObject().(client.Object)
	if status := field(result, "Status"); status.IsValid() {
		status.Set(field(other, "Status"))
	}
	return result
}

func field(obj client.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}
