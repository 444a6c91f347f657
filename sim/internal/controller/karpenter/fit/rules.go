package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/internal/requirement"
)

// Follows preferences.go, and the checks of a pod in ../provisioner.go.

// rules is what the pods of one template ask of a node, beside room.
type rules struct {
	// attempts has the pod with all its preferences first. Each next one has given up one of them.
	attempts []*attempt
	ports    []podmatch.Port
	// isIgnored is set if Karpenter launches no node for such a pod.
	isIgnored bool
	// repels holds the inverse of each of its terms of required anti-affinity, and repelledBy those that select it.
	repels, repelledBy []*group
}

// attempt is a pod's demands, with its remaining preferences taken as requirements.
type attempt struct {
	spec *corev1.PodSpec
	// required leaves out the preferred node affinity, which wanted has.
	wanted, required *requirement.Set
	barred           cluster.NodeStatus
	groups           []*group
	// types holds, for each pool, those whose own taints and DaemonSets allow the pod.
	types map[*Pool]typeSet
}

func (s *Solver) rulesOf(t *cluster.Template) *rules {
	if r := s.rules[t]; r != nil {
		return r
	}
	r := &rules{ports: podmatch.HostPorts(t.Spec)}
	s.rules[t] = r
	spec := t.Spec.DeepCopy()
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.NodeAffinity = cmp.Or(spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	spec.Affinity.PodAffinity = cmp.Or(spec.Affinity.PodAffinity, &corev1.PodAffinity{})
	spec.Affinity.PodAntiAffinity = cmp.Or(spec.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	sortPreferences(spec.Affinity)
	for more := true; more; more = s.relax(spec) {
		r.attempts = append(r.attempts, s.newAttempt(t, spec.DeepCopy()))
	}
	r.isIgnored = isIgnored(r.attempts[0])
	r.repels = s.inverseGroupsOf(t)
	for _, g := range s.inverse {
		if g.term.Matches(t) {
			r.repelledBy = append(r.repelledBy, g)
		}
	}
	return r
}

func sortPreferences(a *corev1.Affinity) {
	slices.SortStableFunc(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution,
		func(a, b corev1.PreferredSchedulingTerm) int { return cmp.Compare(b.Weight, a.Weight) })
	heaviest := func(a, b corev1.WeightedPodAffinityTerm) int { return cmp.Compare(b.Weight, a.Weight) }
	slices.SortStableFunc(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution, heaviest)
	slices.SortStableFunc(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution, heaviest)
}

func requiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		return required.NodeSelectorTerms
	}
	return nil
}

// relax gives up one preference, if there is any left. Even the heaviest goes first.
func (s *Solver) relax(spec *corev1.PodSpec) bool {
	a := spec.Affinity
	if terms := requiredTerms(spec); len(terms) > 1 {
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms = terms[1:]
		return true
	}
	if dropFirst(&a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) ||
		dropFirst(&a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) ||
		dropFirst(&a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) {
		return true
	}
	spread := spec.TopologySpreadConstraints
	isSoft := func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.ScheduleAnyway }
	if i := slices.IndexFunc(spread, isSoft); i >= 0 {
		spread[i] = spread[len(spread)-1]
		spec.TopologySpreadConstraints = spread[:len(spread)-1]
		return true
	}
	anySoftTaint := corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectPreferNoSchedule}
	if s.hasSoftTaints && !slices.Contains(spec.Tolerations, anySoftTaint) {
		spec.Tolerations = append(spec.Tolerations, anySoftTaint)
		return true
	}
	return false
}

func dropFirst[T any](list *[]T) bool {
	if len(*list) == 0 {
		return false
	}
	*list = (*list)[1:]
	return true
}

func (s *Solver) newAttempt(t *cluster.Template, spec *corev1.PodSpec) *attempt {
	required := requirement.OfLabels(spec.NodeSelector)
	if terms := requiredTerms(spec); len(terms) > 0 {
		required = required.And(requirement.New(terms[0].MatchExpressions...)...)
	}
	wanted := required
	if preferred := spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution; len(preferred) > 0 {
		wanted = wanted.And(requirement.New(preferred[0].Preference.MatchExpressions...)...)
	}
	a := &attempt{
		spec:     spec,
		wanted:   s.intern(wanted),
		required: s.intern(required),
		barred:   nodematch.BarredStatuses(spec),
		types:    map[*Pool]typeSet{},
	}
	a.groups = s.groupsOf(t, a)
	return a
}

// intern returns one pointer for all sets that are equal.
func (s *Solver) intern(set requirement.Set) *requirement.Set {
	key := set.String()
	if s.sets[key] == nil {
		s.sets[key] = &set
	}
	return s.sets[key]
}

// isIgnored picks the pods that shun Karpenter's nodes, or that choose theirs by name.
func isIgnored(a *attempt) bool {
	_, mayHavePool := a.wanted.Get(nodelabel.NodePool).Example()
	namesHost := func(term corev1.NodeSelectorTerm) bool {
		return term.MatchFields != nil || slices.ContainsFunc(term.MatchExpressions, isAboutHost)
	}
	return !mayHavePool || a.spec.NodeSelector[corev1.LabelHostname] != "" || slices.ContainsFunc(requiredTerms(a.spec), namesHost)
}

func isAboutHost(e corev1.NodeSelectorRequirement) bool { return e.Key == corev1.LabelHostname }

// tolerates is stricter than the scheduler, since it heeds PreferNoSchedule too.
func (a *attempt) tolerates(taints []corev1.Taint) bool { return tolerates(a.spec, taints) }

func tolerates(spec *corev1.PodSpec, taints []corev1.Taint) bool {
	for i := range taints {
		if !nodematch.Tolerates(spec, &taints[i]) {
			return false
		}
	}
	return true
}

// allowedTypes returns those of a pool's types that the pod could be alone on, as far as taints and ports go.
func (r *rules) allowedTypes(a *attempt, t *cluster.Template, p *Pool) typeSet {
	if a.types[p] == nil {
		a.types[p] = newTypeSet(len(p.Types))
		for i, candidate := range p.Types {
			if a.tolerates(p.Taints) && a.tolerates(candidate.Node.Taints) && !conflict(r.ports, candidate.daemonPorts) &&
				nodematch.AcceptsModel(t, &candidate.Node) {
				a.types[p].add(i)
			}
		}
	}
	return a.types[p]
}

func (r *rules) forgetTypes() {
	for _, a := range r.attempts {
		clear(a.types)
	}
}

func conflict(wanted, taken []podmatch.Port) bool {
	return slices.ContainsFunc(wanted, func(port podmatch.Port) bool { return slices.ContainsFunc(taken, port.Conflicts) })
}
