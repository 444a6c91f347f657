package podtopologyspread

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/topology"
)

// compiler shares scopes and counts between the constraints that have equal ones.
type compiler struct {
	*plugin
	index  *topology.Index
	scopes map[string]*scope
	counts map[countKey]*count
}

type countKey struct {
	scope                    *scope
	key, namespace, selector string
}

// compile prepares every template. Pods with no constraints of their own get the
// defaults if something selects them; nil stands for the built-in ones.
func compile(env plugins.Env, defaults []corev1.TopologySpreadConstraint) *plugin {
	p := &plugin{
		view: env.View, rules: map[*cluster.Template]*rules{}, feeds: map[*cluster.Template][]*count{},
		zeros: make([]int32, len(env.View.Nodes())+1),
	}
	c := compiler{p, topology.NewIndex(env.View.Nodes(), env.Templates), map[string]*scope{}, map[countKey]*count{}}
	builtIn := defaults == nil
	if builtIn {
		defaults = []corev1.TopologySpreadConstraint{
			{TopologyKey: corev1.LabelHostname, MaxSkew: 3, WhenUnsatisfiable: corev1.ScheduleAnyway},
			{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5, WhenUnsatisfiable: corev1.ScheduleAnyway},
		}
	}
	for _, t := range env.Templates {
		specs, r := t.Spec.TopologySpreadConstraints, &rules{}
		if len(specs) == 0 && t.Peers != nil && !t.Peers.Empty() {
			specs, r.lenient = defaults, builtIn
		}
		if len(specs) > 0 {
			r.hard, r.soft = c.constraints(t, specs, corev1.DoNotSchedule, false), c.constraints(t, specs, corev1.ScheduleAnyway, r.lenient)
			p.rules[t] = r
		}
	}
	return p
}

func (c *compiler) constraints(t *cluster.Template, specs []corev1.TopologySpreadConstraint, when corev1.UnsatisfiableConstraintAction, lenient bool) []constraint {
	specs = slices.DeleteFunc(slices.Clone(specs), func(s corev1.TopologySpreadConstraint) bool { return s.WhenUnsatisfiable != when })
	var required []string // a node counts only if it has the label of every constraint
	for _, s := range specs {
		if !lenient {
			required = append(required, s.TopologyKey)
		}
	}
	var compiled []constraint
	for _, s := range specs {
		selector := t.Peers
		if len(t.Spec.TopologySpreadConstraints) > 0 {
			selector = topology.Selector(s.LabelSelector, t.Labels, s.MatchLabelKeys, nil)
		}
		one := constraint{
			count:   c.count(c.scope(t.Spec, &s, required), s.TopologyKey, t.Namespace, selector),
			maxSkew: s.MaxSkew, minDomains: max(1, *cmp.Or(s.MinDomains, new(int32(1)))), byHost: s.TopologyKey == corev1.LabelHostname,
		}
		if selector.Matches(labels.Set(t.Labels)) {
			one.self = 1
		}
		compiled = append(compiled, one)
	}
	return compiled
}

func (c *compiler) scope(pod *corev1.PodSpec, s *corev1.TopologySpreadConstraint, required []string) *scope {
	var honoured corev1.PodSpec
	if *cmp.Or(s.NodeAffinityPolicy, new(corev1.NodeInclusionPolicyHonor)) == corev1.NodeInclusionPolicyHonor {
		if honoured.NodeSelector = pod.NodeSelector; pod.Affinity != nil {
			honoured.Affinity = &corev1.Affinity{NodeAffinity: pod.Affinity.NodeAffinity}
		}
	}
	honourTaints, barred := s.NodeTaintsPolicy != nil && *s.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor, cluster.Absent
	if honourTaints {
		honoured.Tolerations, barred = pod.Tolerations, barred|nodematch.BarredStatuses(pod)
	}
	key := fmt.Sprint(required, honourTaints, honoured.String())
	if c.scopes[key] == nil {
		made, selects := &scope{barred: barred, view: c.view}, nodematch.Selects(&honoured)
		for _, node := range c.view.Nodes() {
			lacksLabel := slices.ContainsFunc(required, func(label string) bool { _, has := node.Labels[label]; return !has })
			made.eligible = append(made.eligible, !lacksLabel && selects(&node) && (!honourTaints || !nodematch.Repels(node.Taints, &honoured)))
		}
		c.scopes[key] = made
	}
	return c.scopes[key]
}

func (c *compiler) count(s *scope, topologyKey, namespace string, selector labels.Selector) *count {
	key := countKey{s, topologyKey, namespace, topology.Describe(selector)}
	if c.counts[key] == nil {
		c.counts[key] = &count{Domains: c.index.Domains(topologyKey), scope: s, byNode: topology.NewCounts(len(s.eligible)), version: -1}
		for _, t := range c.index.Matching(selector) {
			if t.Namespace == namespace && !selector.Empty() { // kube-scheduler counts nothing for an empty selector
				c.feeds[t] = append(c.feeds[t], c.counts[key])
			}
		}
	}
	return c.counts[key]
}
