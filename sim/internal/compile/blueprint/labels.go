package blueprint

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// RevisionLabels returns the label that a set's controller gives the pods of a revision.
func RevisionLabels(kind scenario.Kind, hash string) labels.Set {
	if kind == scenario.KindDeployment {
		return labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}
	}
	return labels.Set{appsv1.ControllerRevisionHashLabelKey: hash}
}

// Hash stands for that of a revision's template. No two sets share one, as their templates' labels would differ.
func Hash(set string, revision int) string {
	return strconv.FormatUint(uint64(engine.Key(0).Name(set).Index(revision)), 36)
}

// IdentityLabels returns the labels that tell a StatefulSet's pod from its peers.
func IdentityLabels(set string, ordinal int) labels.Set {
	return labels.Set{
		appsv1.StatefulSetPodNameLabel: state.Name{Base: set, Index: ordinal}.String(),
		appsv1.PodIndexLabel:           strconv.Itoa(ordinal),
	}
}

// NamesIdentity reports whether some selectors, put in words, look at IdentityLabels. A template for each pod is
// slow, so pods get those labels only in a run where something does.
func NamesIdentity(selectors string) bool {
	return strings.Contains(selectors, appsv1.StatefulSetPodNameLabel) || strings.Contains(selectors, appsv1.PodIndexLabel)
}

// NamesJobLabel reports whether some selectors, put in words, look at a label that only the Job controller gives.
func NamesJobLabel(selectors string) bool {
	return strings.Contains(selectors, "job-name") || strings.Contains(selectors, batchv1.ControllerUidLabel) ||
		strings.Contains(selectors, batchv1.JobCompletionIndexAnnotation)
}

// JobLabelsProblem is the warning for such selectors.
const JobLabelsProblem = "the pods of a new Job get no label with its name, UID or their index, so no selector finds them by one"

// PodSelectors puts in words the parts of a spec that select other pods.
func PodSelectors(spec *corev1.PodSpec) string {
	if spec.Affinity == nil && spec.TopologySpreadConstraints == nil {
		return ""
	}
	return (&corev1.PodSpec{Affinity: spec.Affinity, TopologySpreadConstraints: spec.TopologySpreadConstraints}).String()
}

// CoverNodes fills in which nodes a revision of a DaemonSet is for, from its pods' spec.
func (c *Compiler) CoverNodes(revision *workload.Revision, spec *corev1.PodSpec) {
	selects := nodematch.Selects(spec)
	revision.Barred = nodematch.BarredStatuses(spec)
	revision.Covers = func(id cluster.NodeID) bool {
		return selects(&c.Nodes[id]) && !nodematch.Repels(c.Nodes[id].Taints, spec)
	}
	revision.Keeps = func(id cluster.NodeID) bool {
		evicts := func(taint corev1.Taint) bool {
			return taint.Effect == corev1.TaintEffectNoExecute && !nodematch.Tolerates(spec, &taint)
		}
		return selects(&c.Nodes[id]) && !slices.ContainsFunc(c.Nodes[id].Taints, evicts)
	}
}
