package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/internal/requirement"
)

// Follows topology.go, topologynodefilter.go and topologydomaingroup.go.

type groupKind uint8

const (
	spread groupKind = iota
	affinity
	antiAffinity
	// inverse counts the pods that have a term of anti-affinity, and keeps away those that it selects.
	inverse
)

// group counts some pods in each domain of a label, for one rule that any number of templates share.
type group struct {
	kind                groupKind
	term                podmatch.Term
	maxSkew, minDomains int
	// A spread counts only the nodes that meet one of nodeTerms, if there are any, and that tolerant tolerates, if it is set.
	nodeTerms []requirement.Set
	tolerant  *attempt
	// offered lists the domains in which a pool could launch a node.
	offered []string
	// counted remembers which templates' pods count.
	counted map[*cluster.Template]bool
	tally
}

func (g *group) isByHost() bool { return g.term.TopologyKey == corev1.LabelHostname }

// share returns the group that is equal to a new one, which is that itself if there is none yet.
func (s *Solver) share(g *group, spec *corev1.PodSpec) *group {
	g.offered = s.offeredDomains(g, spec)
	key := fmt.Sprint(g.kind, g.term, g.maxSkew, g.minDomains, g.nodeTerms, g.offered, g.tolerant != nil)
	// A pod that tolerates more or gives up a term gets a new spread, which lacks the pods of the pass so far.
	if g.kind == spread {
		key += (&corev1.PodSpec{Tolerations: spec.Tolerations}).String() + fmt.Sprint(len(requiredTerms(spec)))
	}
	if s.groups[key] == nil {
		g.counted = map[*cluster.Template]bool{}
		s.groups[key] = g
		if g.kind == inverse {
			s.inverse = append(s.inverse, g)
		}
	}
	return s.groups[key]
}

func (s *Solver) groupsOf(t *cluster.Template, a *attempt) (groups []*group) {
	for _, c := range a.spec.TopologySpreadConstraints {
		groups = append(groups, s.share(newSpread(t, a, &c), a.spec))
	}
	add := func(kind groupKind, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			groups = append(groups, s.share(&group{kind: kind, term: podmatch.NewTerm(t, &required[i])}, t.Spec))
		}
		for i := range preferred {
			groups = append(groups, s.share(&group{kind: kind, term: podmatch.NewTerm(t, &preferred[i].PodAffinityTerm)}, t.Spec))
		}
	}
	near, apart := a.spec.Affinity.PodAffinity, a.spec.Affinity.PodAntiAffinity
	add(affinity, near.RequiredDuringSchedulingIgnoredDuringExecution, near.PreferredDuringSchedulingIgnoredDuringExecution)
	add(antiAffinity, apart.RequiredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution)
	return groups
}

func newSpread(t *cluster.Template, a *attempt, c *corev1.TopologySpreadConstraint) *group {
	term := corev1.PodAffinityTerm{TopologyKey: c.TopologyKey, LabelSelector: c.LabelSelector, MatchLabelKeys: c.MatchLabelKeys}
	g := &group{kind: spread, term: podmatch.NewTerm(t, &term), maxSkew: int(c.MaxSkew)}
	if c.MinDomains != nil {
		g.minDomains = int(*c.MinDomains)
	}
	if c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor {
		g.tolerant = a
	}
	if c.NodeAffinityPolicy != nil && *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyIgnore {
		return g
	}
	selector := requirement.OfLabels(a.spec.NodeSelector)
	for _, term := range requiredTerms(a.spec) {
		g.nodeTerms = append(g.nodeTerms, selector.And(requirement.New(term.MatchExpressions...)...))
	}
	if g.nodeTerms == nil && len(selector) > 0 {
		g.nodeTerms = []requirement.Set{selector}
	}
	return g
}

func (s *Solver) inverseGroupsOf(t *cluster.Template) (groups []*group) {
	if t.Spec.Affinity == nil || t.Spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	for _, term := range t.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		groups = append(groups, s.share(&group{kind: inverse, term: podmatch.NewTerm(t, &term)}, t.Spec))
	}
	return groups
}

// offeredDomains takes no notice of a pod's own node affinity, of what is sold out, or of what a pool requires of
// other labels. Only a spread can be told to overlook taints.
func (s *Solver) offeredDomains(g *group, spec *corev1.PodSpec) (domains []string) {
	if g.isByHost() {
		return nil
	}
	ofTypes, isOfTypes := s.valuesOfTypes[g.term.TopologyKey]
	for _, p := range s.Pools {
		if heedsTaints := g.kind != spread || g.tolerant != nil; heedsTaints && !tolerates(spec, p.Taints) {
			continue
		}
		allowed := p.blank.Get(g.term.TopologyKey)
		domains = append(domains, allowed.Values()...)
		if !isOfTypes {
			domains = append(domains, allowed.Listed()...)
		}
		for value := range ofTypes { // They are sorted below.
			if allowed.Has(value) {
				domains = append(domains, value)
			}
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

// counts reports whether a template's pods count.
func (s *Solver) counts(g *group, t *cluster.Template) bool {
	counts, isKnown := g.counted[t]
	if !isKnown {
		counts = g.term.Matches(t)
		if g.kind == inverse {
			counts = slices.Contains(s.rulesOf(t).repels, g)
		}
		g.counted[t] = counts
	}
	return counts
}

func (g *group) includesNode(n *Node) bool {
	if g.tolerant != nil && (n.Status&g.tolerant.barred != 0 || !g.tolerant.tolerates(n.Taints)) {
		return false
	}
	return g.nodeTerms == nil || slices.ContainsFunc(g.nodeTerms, func(term requirement.Set) bool { return term.AreMetBy(n.Labels) })
}

func (g *group) includesClaim(c *Claim) bool {
	if g.tolerant != nil && !g.tolerant.tolerates(c.Pool.Taints) {
		return false
	}
	return g.nodeTerms == nil || slices.ContainsFunc(g.nodeTerms, func(term requirement.Set) bool { return c.terms.Admits(term, nil) })
}
