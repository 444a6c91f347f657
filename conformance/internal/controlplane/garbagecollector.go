package controlplane

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"
)

// garbageCollector deletes what has lost its controller, in the background or the foreground.
type garbageCollector struct {
	*world
	objects    map[types.UID]change
	dependents map[types.UID][]types.UID
}

func newGarbageCollector(w *world) *garbageCollector {
	return &garbageCollector{w, map[types.UID]change{}, map[types.UID][]types.UID{}}
}

func ownerOf(c change) types.UID {
	if c.object == nil || metav1.GetControllerOfNoCopy(c.object) == nil {
		return ""
	}
	return metav1.GetControllerOfNoCopy(c.object).UID
}

func (g *garbageCollector) observe(c change) error {
	uid := c.object.GetUID()
	owner := ownerOf(c)
	// A StatefulSet's claim changes its owner.
	if before, known := g.objects[uid]; !known || ownerOf(before) != owner || c.kind == watch.Deleted {
		was := ownerOf(before)
		g.dependents[was] = slices.DeleteFunc(g.dependents[was], func(other types.UID) bool { return other == uid })
		if c.kind != watch.Deleted {
			g.dependents[owner] = append(g.dependents[owner], uid)
		}
	}
	g.objects[uid] = c
	if c.kind == watch.Deleted {
		delete(g.objects, uid)
	}
	if err := g.collect(uid); err != nil || owner == "" {
		return err
	}
	return g.collect(owner)
}

// collect deletes the dependents of an owner that has gone, or that waits for them to go.
func (g *garbageCollector) collect(uid types.UID) error {
	owner, exists := g.objects[uid]
	if exists && !slices.Contains(owner.object.GetFinalizers(), metav1.FinalizerDeleteDependents) {
		return nil
	}
	if exists && len(g.dependents[uid]) == 0 {
		patch := `{"metadata":{"$deleteFromPrimitiveList/finalizers":["` + metav1.FinalizerDeleteDependents + `"]}}`
		_, err := g.api.call(clienttesting.NewPatchAction(owner.resource, Namespace, owner.object.GetName(),
			types.StrategicMergePatchType, []byte(patch)))
		return ignoreGone(err)
	}
	for _, uid := range g.dependents[uid] {
		dependent := g.objects[uid]
		if dependent.object.GetDeletionTimestamp() != nil {
			continue
		}
		options := inBackground()
		options.Preconditions = &metav1.Preconditions{UID: &uid}
		action := clienttesting.NewDeleteActionWithOptions(dependent.resource, Namespace, dependent.object.GetName(), options)
		if _, err := g.api.call(action); ignoreGone(err) != nil {
			return err
		}
	}
	return nil
}

func inBackground() metav1.DeleteOptions {
	return metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
}

// call serves a caller that handles objects of any kind.
func (s *apiServer) call(action clienttesting.Action) (runtime.Object, error) {
	return s.client.Invokes(action, nil)
}
