package imported

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// isReady takes a pod with no such condition to be Ready, since hand-written ones have none.
func isReady(p *corev1.Pod) bool {
	return !slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue
	})
}

func isStatic(p *corev1.Pod) bool {
	_, isMirror := p.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(p)
	return isMirror || owner != nil && owner.Kind == "Node"
}

// isStored reports whether an API server has held an object, and so has admitted it.
func isStored(meta *metav1.ObjectMeta) bool {
	return meta.UID != "" || meta.ResourceVersion != "" || !meta.CreationTimestamp.IsZero()
}

// isObserved reports whether an object's status is about its present spec. A plain manifest has no status.
func isObserved(meta *metav1.ObjectMeta, observed int64) bool {
	return observed > 0 && observed == meta.Generation
}
