// Package nodematch answers whether a pod's selectors and tolerations allow a
// node, with Kubernetes' own helpers.
//
// Follows the use that pkg/scheduler/framework/plugins makes of k8s.io/component-helpers, v1.37.
package nodematch

import (
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/ksim/ksim/sim/cluster"
)

// Tolerates reports whether a pod tolerates a taint.
func Tolerates(spec *corev1.PodSpec, taint *corev1.Taint) bool {
	// The Lt and Gt operators are behind a feature gate that is off in v1.37.
	return corev1helpers.TolerationsTolerateTaint(logr.Discard(), spec.Tolerations, taint, false)
}

// Repels reports whether one of the taints keeps a pod off their node.
func Repels(taints []corev1.Taint, spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !Tolerates(spec, &taint)
	})
}

// BarredStatuses returns the node statuses whose taints a pod does not tolerate.
func BarredStatuses(spec *corev1.PodSpec) cluster.NodeStatus {
	var barred cluster.NodeStatus
	if Repels([]corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}, spec) {
		barred |= cluster.Cordoned
	}
	if Repels([]corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}, spec) {
		barred |= cluster.Unreachable
	}
	if Repels([]corev1.Taint{{Key: toBeDeletedTaint, Effect: corev1.TaintEffectNoSchedule}}, spec) {
		barred |= cluster.ToBeDeleted
	}
	if Repels([]corev1.Taint{{Key: disruptedTaint, Effect: corev1.TaintEffectNoSchedule}}, spec) {
		barred |= cluster.Disrupted
	}
	return barred
}

// The autoscalers' taints.
const (
	disruptedTaint         = "karpenter.sh/disrupted"
	toBeDeletedTaint       = "ToBeDeletedByClusterAutoscaler"
	deletionCandidateTaint = "DeletionCandidateOfClusterAutoscaler"
)

// AvoidsDeletionCandidates reports whether a pod would rather not go to a node that the autoscaler finds unneeded.
func AvoidsDeletionCandidates(spec *corev1.PodSpec) bool {
	return !Tolerates(spec, &corev1.Taint{Key: deletionCandidateTaint, Effect: corev1.TaintEffectPreferNoSchedule})
}

// IsPassingTaint reports whether a taint tells of one node's state, so that a new node of its group lacks it.
func IsPassingTaint(taint corev1.Taint) bool {
	return taint.Key == toBeDeletedTaint || taint.Key == deletionCandidateTaint || taint.Key == disruptedTaint ||
		strings.HasPrefix(taint.Key, "node.kubernetes.io/") || strings.HasPrefix(taint.Key, "node.cloudprovider.kubernetes.io/")
}

// Selects returns a test of a pod's nodeSelector and required node affinity.
func Selects(spec *corev1.PodSpec) func(*cluster.Node) bool {
	required := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec})
	var object corev1.Node
	return func(node *cluster.Node) bool {
		// As in the scheduler, a term that cannot be parsed matches nothing.
		matches, _ := required.Match(describe(&object, node))
		return matches
	}
}

// Prefers returns the sum of the weights of a pod's preferred terms that a node meets.
func Prefers(spec *corev1.PodSpec) func(*cluster.Node) int64 {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return func(*cluster.Node) int64 { return 0 }
	}
	preferred := spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(preferred)
	var object corev1.Node
	return func(node *cluster.Node) int64 {
		if err != nil { // validation refuses such terms before a run
			return 0
		}
		return terms.Score(describe(&object, node))
	}
}

// describe fills in what the helpers read of a node, and returns object.
func describe(object *corev1.Node, node *cluster.Node) *corev1.Node {
	object.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}
	return object
}

// UnreachableToleration returns how long a pod may stay on an unreachable node, if there is a limit.
func UnreachableToleration(spec *corev1.PodSpec) (d time.Duration, limited bool) {
	const (
		// byDefault is what plugin/pkg/admission/defaulttolerationseconds gives a pod.
		byDefault = 300 * time.Second
		// mostSeconds, a century, keeps the duration from overflowing.
		mostSeconds = 100 * 365 * 24 * 3600
	)
	taint := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	for _, t := range spec.Tolerations {
		if Tolerates(&corev1.PodSpec{Tolerations: []corev1.Toleration{t}}, &taint) {
			if t.TolerationSeconds == nil {
				return 0, false
			}
			return time.Duration(min(max(0, *t.TolerationSeconds), mostSeconds)) * time.Second, true
		}
	}
	return byDefault, true
}

// IsExtended reports whether a resource is one that Kubernetes itself does not define.
func IsExtended(resource string) bool {
	return strings.Contains(resource, "/") && !strings.Contains(resource, "kubernetes.io/")
}

// AcceptsModel stands for the node affinity by which a real pod would choose its model of GPU.
func AcceptsModel(t *cluster.Template, node *cluster.Node) bool {
	return len(t.GPUModels) == 0 || slices.Contains(t.GPUModels, node.GPUModel)
}
