package autoscaler

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/record"
)

// Follows pkg/simulator/drainability/rules.

// podsToMove lists the pods that a node's removal would displace, or returns the reason for which one of them forbids that.
func (a *autoscaler) podsToMove(id cluster.NodeID) (pods []*fleet.Pod, reason record.KeptBy) {
	for _, list := range [...][]*fleet.Pod{a.PodsOn(id), a.nodes[id].guests} {
		for _, p := range list {
			if !a.mustMove(p) {
				continue
			}
			if reason := a.blocks(p); reason != "" {
				return nil, reason
			}
			pods = append(pods, p)
		}
	}
	return pods, ""
}

func (a *autoscaler) mustMove(p *fleet.Pod) bool {
	return !p.StaysWithNode() && !a.isStuckTerminating(p)
}

// isStuckTerminating picks the deleted pods that have no kubelet to stop them.
func (a *autoscaler) isStuckTerminating(p *fleet.Pod) bool {
	return p.Terminating && a.Status(p.Bound)&cluster.Unreachable != 0
}

func (a *autoscaler) blocks(p *fleet.Pod) record.KeptBy {
	const systemPodProtection = time.Hour
	isSpent := func(b *cluster.Budget) bool { return b.Allowed()-a.spent[b] < 1 }
	switch safeToEvict := p.Annotations[annotation.SafeToEvict]; {
	case safeToEvict == "true":
	case !p.IsReplicated:
		return record.KeptByBarePod
	case a.config.SkipNodesWithSystemPods && p.Namespace == metav1.NamespaceSystem && len(p.Budgets) == 0 &&
		a.Engine.Now().Sub(p.Created) < systemPodProtection:
		return record.KeptBySystemPod
	case safeToEvict == "false":
		return record.KeptByAnnotation
	case a.config.SkipNodesWithLocalStorage && hasLocalStorage(p):
		return record.KeptByLocalStorage
	case slices.ContainsFunc(p.Budgets, isSpent):
		return record.KeptByBudget
	}
	return ""
}

// hasLocalStorage looks for scratch space on the node. A claim is none, whatever its class.
func hasLocalStorage(p *fleet.Pod) bool {
	return slices.ContainsFunc(p.Spec.Volumes, func(v corev1.Volume) bool {
		isLocal := v.HostPath != nil || v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory
		return isLocal && !slices.Contains(strings.Split(p.Annotations[annotation.SafeToEvictLocalVolumes], ","), v.Name)
	})
}
