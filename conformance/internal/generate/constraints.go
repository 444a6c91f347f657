package generate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var topologyKeys = []string{
	corev1.LabelHostname,
	corev1.LabelHostname,
	corev1.LabelTopologyZone,
	corev1.LabelTopologyZone,
	"rack",
}

func (g *generator) affinity(pod *corev1.Pod, picky int) *corev1.Affinity {
	var affinity corev1.Affinity
	required := some(g, picky, g.nodeTerm)
	if g.chance(picky / 5) {
		required = some(g, 100, g.namedNode)
		if g.shape.Sequence {
			required = required[:1]
		}
	}
	preferred := some(g, picky*3/2, func() corev1.PreferredSchedulingTerm {
		return corev1.PreferredSchedulingTerm{Weight: 1 + g.Int32N(100), Preference: g.nodeTerm()}
	})
	if required != nil || preferred != nil {
		affinity.NodeAffinity = &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}
		if required != nil {
			affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: required}
		}
	}
	term := func() corev1.PodAffinityTerm { return g.podTerm(pod) }
	weighted := func() corev1.WeightedPodAffinityTerm {
		return corev1.WeightedPodAffinityTerm{Weight: oneOf(g, 1, 1+g.Int32N(100)), PodAffinityTerm: term()}
	}
	if hard, soft := some(g, picky*2/3, term), some(g, picky, weighted); hard != nil || soft != nil {
		affinity.PodAffinity = &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  hard,
			PreferredDuringSchedulingIgnoredDuringExecution: soft,
		}
	}
	repels := func() corev1.PodAffinityTerm {
		t := term()
		if g.shape.Sequence { // Among so many pods, some would bar every zone.
			t.TopologyKey = corev1.LabelHostname
		}
		return t
	}
	if hard, soft := some(g, picky*2/3, repels), some(g, picky, weighted); hard != nil || soft != nil {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  hard,
			PreferredDuringSchedulingIgnoredDuringExecution: soft,
		}
	}
	if affinity == (corev1.Affinity{}) {
		return nil
	}
	return &affinity
}

func (g *generator) nodeTerm() corev1.NodeSelectorTerm {
	type requirement = corev1.NodeSelectorRequirement
	return corev1.NodeSelectorTerm{MatchExpressions: some(g, 97, func() requirement {
		among := oneOf(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
		return oneOf(g,
			requirement{Key: "tier", Operator: among, Values: []string{oneOf(g, tiers...)}},
			requirement{Key: corev1.LabelTopologyZone, Operator: among, Values: []string{"a", oneOf(g, "b", "c")}},
			requirement{Key: "rack", Operator: oneOf(g, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
			requirement{
				Key:      "generation",
				Operator: oneOf(g, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt),
				Values:   []string{"2"},
			},
		)
	})}
}

// namedNode is the kind of term that a DaemonSet gives its pods.
func (g *generator) namedNode() corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{
		Key: metav1.ObjectNameField, Values: []string{oneOf(g, g.Nodes...).Name},
		Operator: oneOf(g,
			corev1.NodeSelectorOpIn,
			corev1.NodeSelectorOpIn,
			corev1.NodeSelectorOpIn,
			corev1.NodeSelectorOpNotIn,
		),
	}}}
}

func (g *generator) podSelector(pod *corev1.Pod) *metav1.LabelSelector {
	own, labelled := pod.Labels["app"]
	switch roll := g.IntN(100); {
	case roll < 3:
		return nil
	case roll < 8:
		return &metav1.LabelSelector{}
	case roll < 50 && labelled:
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": own}}
	case roll < 75:
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": oneOf(g, apps...)}}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{oneOf(g,
		metav1.LabelSelectorRequirement{
			Key:      "app",
			Operator: oneOf(g, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn),
			Values:   []string{"web", "db"},
		},
		metav1.LabelSelectorRequirement{
			Key:      "app",
			Operator: oneOf(g, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist),
		},
	)}}
}

// byVersion returns a list of label keys, which it merges into the selector as the API server does on creation.
func byVersion(pod *corev1.Pod, selector *metav1.LabelSelector, op metav1.LabelSelectorOperator) []string {
	if version, has := pod.Labels["version"]; has {
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: "version", Operator: op, Values: []string{version}},
		)
	}
	return []string{"version"}
}

func (g *generator) podTerm(pod *corev1.Pod) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: oneOf(g, topologyKeys...), LabelSelector: g.podSelector(pod)}
	if g.chance(20) {
		term.Namespaces = []string{oneOf(g, namespaces...), "lab"}
	}
	if g.chance(20) {
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: oneOf(g, nil, map[string]string{"team": "red"})}
	}
	switch {
	case term.LabelSelector == nil:
	case g.chance(15):
		term.MatchLabelKeys = byVersion(pod, term.LabelSelector, metav1.LabelSelectorOpIn)
	case g.chance(10):
		term.MismatchLabelKeys = byVersion(pod, term.LabelSelector, metav1.LabelSelectorOpNotIn)
	}
	return term
}

func (g *generator) spread(pod *corev1.Pod, percent int) []corev1.TopologySpreadConstraint {
	type constraint = corev1.TopologySpreadConstraint
	policies := []*corev1.NodeInclusionPolicy{
		nil,
		new(corev1.NodeInclusionPolicyHonor),
		new(corev1.NodeInclusionPolicyIgnore),
	}
	constraints := some(g, percent, func() constraint {
		c := constraint{
			TopologyKey: oneOf(g, topologyKeys...), MaxSkew: oneOf[int32](g, 1, 1, 2, 5), LabelSelector: g.podSelector(pod),
			WhenUnsatisfiable:  oneOf(g, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			NodeAffinityPolicy: oneOf(g, policies...), NodeTaintsPolicy: oneOf(g, policies...),
		}
		if c.WhenUnsatisfiable == corev1.DoNotSchedule && g.chance(25) {
			c.MinDomains = new(2 + g.Int32N(5))
		}
		if c.LabelSelector != nil && g.chance(20) {
			c.MatchLabelKeys = byVersion(pod, c.LabelSelector, metav1.LabelSelectorOpIn)
		}
		return c
	})
	// The API server refuses two constraints with the same key and action.
	return slices.CompactFunc(constraints, func(a, b constraint) bool {
		return a.TopologyKey == b.TopologyKey && a.WhenUnsatisfiable == b.WhenUnsatisfiable
	})
}

// NamesSeveralNodes reports whether a pod's required node affinity has more than one term that names a node.
func NamesSeveralNodes(pod *corev1.Pod) bool {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.NodeAffinity == nil {
		return false
	}
	required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	return required != nil && len(required.NodeSelectorTerms) > 1 && required.NodeSelectorTerms[0].MatchFields != nil
}
