package controlplane

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/util/retry"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// drainRetry is how long kubectl waits after an eviction is refused.
const drainRetry = 5 * time.Second

// schedule arranges all that the case does. Its objects must have their kinds set.
func (w *world) schedule() {
	var others []runtime.Object
	for _, obj := range w.Objects {
		if node, ok := obj.(*corev1.Node); ok {
			w.at(-2*nodeMonitorPeriod-time.Second, func() error { return w.kubelets.register(node) })
		} else if isClusterWide(obj) { // A volume must be Available before the first claim comes.
			w.at(-time.Second, func() error {
				_, err := w.api.call(clienttesting.NewRootCreateAction(resourceOf(obj), obj))
				return err
			})
		} else {
			others = append(others, obj)
		}
	}
	w.at(0, func() error {
		for _, obj := range others {
			if _, err := w.api.call(clienttesting.NewCreateAction(resourceOf(obj), Namespace, obj)); err != nil {
				return err
			}
		}
		return nil
	})
	for _, e := range w.Events {
		if e.Do != "fail_node" {
			w.at(e.At, func() error { return w.do(e) })
			continue
		}
		for _, node := range w.nodesOf(e) {
			w.kubelets.scheduleFailure(node, e.At, e.For)
		}
	}
}

func (w *world) do(e Event) error {
	switch e.Do {
	case "scale":
		return w.patchWorkload(e, fmt.Sprintf(`{"spec":{"replicas":%d}}`, e.Count))
	case "rollout":
		return retry.RetryOnConflict(retry.DefaultRetry, func() error { return w.rollOut(e) })
	case "delete":
		return w.delete(e)
	case "suspend":
		if e.For > 0 {
			w.at(e.At+e.For, func() error { return w.patchWorkload(e, `{"spec":{"suspend":false}}`) })
		}
		return w.patchWorkload(e, `{"spec":{"suspend":true}}`)
	case "resume":
		return w.patchWorkload(e, `{"spec":{"suspend":false}}`)
	case "cordon":
		return w.cordon(e)
	case "drain":
		return w.drain(e)
	case "remove_nodes":
		return w.removeNodes(e)
	}
	return fmt.Errorf("no event is called %q", e.Do)
}

func resourceOf(obj runtime.Object) schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(obj.GetObjectKind().GroupVersionKind())
	return plural
}

// workloadResource returns the resource of the event's controller.
func (w *world) workloadResource(e Event) schema.GroupVersionResource {
	i := slices.IndexFunc(w.Objects, func(obj runtime.Object) bool {
		return !isClusterWide(obj) && obj.(object).GetName() == e.Workload
	})
	return resourceOf(w.Objects[i])
}

func (w *world) nodesOf(e Event) (names []string) {
	for _, obj := range w.Objects {
		if node, ok := obj.(*corev1.Node); ok && (node.Name == e.Node || node.Labels[corev1.LabelTopologyZone] == e.Zone) {
			names = append(names, node.Name)
		}
	}
	return names
}

func (w *world) patchWorkload(e Event, patch string) error {
	_, err := w.api.call(clienttesting.NewPatchAction(w.workloadResource(e), Namespace, e.Workload,
		types.StrategicMergePatchType, []byte(patch)))
	return ignoreGone(err)
}

func (w *world) rollOut(e Event) error {
	obj, err := w.api.call(clienttesting.NewGetAction(w.workloadResource(e), Namespace, e.Workload))
	if err != nil {
		return ignoreGone(err)
	}
	var template *corev1.PodTemplateSpec
	switch set := obj.(type) {
	case *appsv1.Deployment:
		template = &set.Spec.Template
	case *appsv1.StatefulSet:
		template = &set.Spec.Template
	case *appsv1.DaemonSet:
		template = &set.Spec.Template
	default:
		return fmt.Errorf("a %T has no rollout", obj)
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, revisionAnnotation, strconv.Itoa(revisionOf(&template.ObjectMeta)+1))
	if e.CPU != "" {
		template.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse(e.CPU)
	}
	_, err = w.api.call(clienttesting.NewUpdateAction(w.workloadResource(e), Namespace, obj))
	return err
}

func (w *world) delete(e Event) error {
	if e.Name != "" {
		return ignoreGone(w.api.client.CoreV1().Pods(Namespace).Delete(w.ctx, e.Name, inBackground()))
	}
	_, err := w.api.call(clienttesting.NewDeleteActionWithOptions(w.workloadResource(e), Namespace, e.Workload, inBackground()))
	return ignoreGone(err)
}

func (w *world) removeNodes(e Event) error {
	for _, node := range w.nodesOf(e) {
		w.kubelets.failures[node]++
		if err := w.api.client.CoreV1().Nodes().Delete(w.ctx, node, metav1.DeleteOptions{}); ignoreGone(err) != nil {
			return err
		}
	}
	return nil
}

func (w *world) cordon(e Event) error {
	if e.For > 0 {
		w.at(e.At+e.For, func() error { return w.addCordons(e, -1) })
	}
	return w.addCordons(e, 1)
}

// addCordons keeps a node unschedulable until the last event that cordoned it has ended.
func (w *world) addCordons(e Event, n int) error {
	for _, node := range w.nodesOf(e) {
		w.cordons[node] += n
		patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, w.cordons[node] > 0)
		_, err := w.api.client.CoreV1().Nodes().Patch(w.ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
		if ignoreGone(err) != nil {
			return err
		}
	}
	return nil
}

func (w *world) drain(e Event) error {
	if err := w.cordon(e); err != nil {
		return err
	}
	var pods []*podWorker
	for _, node := range w.nodesOf(e) {
		for _, worker := range w.kubelets.pods {
			owner := metav1.GetControllerOfNoCopy(worker.pod)
			if worker.pod.Spec.NodeName == node && (owner == nil || owner.Kind != "DaemonSet") {
				pods = append(pods, worker)
			}
		}
	}
	// The real kubectl asks for all at once. This order settles that race as ksim does.
	slices.SortFunc(pods, func(a, b *podWorker) int {
		return cmp.Or(
			cmp.Compare(a.pod.Spec.NodeName, b.pod.Spec.NodeName),
			cmp.Compare(a.admitted.Truncate(time.Second), b.admitted.Truncate(time.Second)),
			cmp.Compare(a.pod.Name, b.pod.Name),
		)
	})
	return w.evictAll(e, pods)
}

// evictAll tries to evict each pod that is still there, and again later, until the drain ends.
func (w *world) evictAll(e Event, pods []*podWorker) error {
	if e.For > 0 && now() >= e.At+e.For {
		return nil
	}
	var refused []*podWorker
	for _, worker := range pods {
		if worker.deleted {
			continue
		}
		err := w.api.evict(worker.pod.Name)
		switch {
		case err == nil && worker.pod.Status.Phase == corev1.PodRunning && !podutil.IsPodReady(worker.pod):
			w.api.recorder.count("eviction granted, of a pod that is not Ready")
		case err == nil:
			w.api.recorder.count("eviction granted")
		case apierrors.IsTooManyRequests(err):
			w.api.recorder.count("eviction refused by a budget")
			refused = append(refused, worker)
		case apierrors.ReasonForError(err) == metav1.StatusReasonUnknown && apierrors.IsInternalError(err):
			w.api.recorder.count("eviction refused for two budgets")
			refused = append(refused, worker)
		case !apierrors.IsNotFound(err):
			return err
		}
	}
	if len(refused) > 0 {
		w.at(now()+drainRetry, func() error { return w.evictAll(e, refused) })
	}
	return nil
}
