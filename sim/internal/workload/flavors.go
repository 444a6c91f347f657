package workload

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/ksim/ksim/sim/cluster"
)

// Suits reports whether Kueue may give the flavor to pods with a spec. Rules on labels that it lacks do not count.
func (f *Flavor) Suits(spec *corev1.PodSpec) bool {
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	tolerations := slices.Concat(spec.Tolerations, f.Tolerations)
	_, isRepelled := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), f.NodeTaints, tolerations, repels, true)
	for key, wanted := range spec.NodeSelector {
		if value, has := f.NodeLabels[key]; has && value != wanted {
			return false
		}
	}
	return !isRepelled && f.meetsAffinity(spec.Affinity)
}

func (f *Flavor) meetsAffinity(affinity *corev1.Affinity) bool {
	if affinity == nil || affinity.NodeAffinity == nil {
		return true
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		return true
	}
	isOnOtherLabel := func(rule corev1.NodeSelectorRequirement) bool {
		_, has := f.NodeLabels[rule.Key]
		return !has
	}
	var relevant corev1.NodeSelector
	for _, term := range required.NodeSelectorTerms {
		rules := slices.DeleteFunc(slices.Clone(term.MatchExpressions), isOnOtherLabel)
		if len(rules) == 0 {
			return true
		}
		relevant.NodeSelectorTerms = append(relevant.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: rules})
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: f.NodeLabels}}
	matches, err := nodeaffinity.NewLazyErrorNodeSelector(&relevant).Match(node)
	return matches && err == nil
}

// Steers reports whether the flavor changes the pods that get it.
func (f *Flavor) Steers() bool { return len(f.NodeLabels)+len(f.Tolerations) > 0 }

// Flavored stands for a template with some flavors.
type Flavored struct {
	template *cluster.Template
	names    string
}

// WithFlavors returns the key of a template with flavors that Steer it, in the order of their groups.
func WithFlavors(template *cluster.Template, flavors []*Flavor) Flavored {
	key := Flavored{template: template}
	for _, flavor := range flavors {
		key.names += flavor.Name + " "
	}
	return key
}
