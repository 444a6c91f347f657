// Package annotation names the annotations that autoscalers act on. Readers keep these, and warn of or drop the rest.
package annotation

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Cluster Autoscaler's annotations. The first two are for pods, and the last for nodes.
const (
	SafeToEvict             = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	SafeToEvictLocalVolumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	ScaleDownDisabled       = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
)

// DoNotDisrupt is Karpenter's, for pods and nodes. Karpenter also reads corev1.PodDeletionCost.
const DoNotDisrupt = "karpenter.sh/do-not-disrupt"

// OfPod returns those of a pod's annotations that an autoscaler acts on, or nil.
func OfPod(all map[string]string) (kept map[string]string) {
	for _, key := range []string{SafeToEvict, SafeToEvictLocalVolumes, DoNotDisrupt, corev1.PodDeletionCost} {
		if value, has := all[key]; has {
			kept = labels.Merge(kept, labels.Set{key: value})
		}
	}
	return kept
}
