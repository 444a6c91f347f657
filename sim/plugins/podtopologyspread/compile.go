package podtopologyspread

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/topology"
)

// compiler shares scopes and counts between the constraints that have equal ones.
type compiler struct {
	*plugin
	view   *cluster.View
	index  *topology.Index
	scopes map[string]*scope
	counts map[countKey]*count
}

type countKey struct {
	scope                            *scope
	topologyKey, namespace, selector string
}

// compile prepares every template. Pods with no constraints of their own get the
// defaults if something selects them; nil stands for the system's.
func compile(env plugins.Env, defaults []corev1.TopologySpreadConstraint) *plugin {
	c := compiler{
		plugin: &plugin{
			rules:     map[*cluster.Template]*rules{},
			countedIn: map[*cluster.Template][]*count{},
			watch:     newStatusWatch(env.View),
			zeros:     make([]int32, len(env.View.Nodes())+1),
		},
		view:   env.View,
		index:  topology.NewIndex(env.View.Nodes(), env.Templates),
		scopes: map[string]*scope{},
		counts: map[countKey]*count{},
	}
	system := defaults == nil
	if system {
		defaults = []corev1.TopologySpreadConstraint{
			{TopologyKey: corev1.LabelHostname, MaxSkew: 3, WhenUnsatisfiable: corev1.ScheduleAnyway},
			{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5, WhenUnsatisfiable: corev1.ScheduleAnyway},
		}
	}
	for _, t := range env.Templates {
		specs := t.Spec.TopologySpreadConstraints
		systemDefaulted := false
		if len(specs) == 0 && t.Peers != nil && !t.Peers.Empty() {
			specs = defaults
			systemDefaulted = system
		}
		if len(specs) > 0 {
			c.rules[t] = &rules{
				hard:            c.constraints(t, withAction(specs, corev1.DoNotSchedule), true),
				soft:            c.constraints(t, withAction(specs, corev1.ScheduleAnyway), !systemDefaulted),
				systemDefaulted: systemDefaulted,
			}
		}
	}
	return c.plugin
}

func withAction(
	specs []corev1.TopologySpreadConstraint, action corev1.UnsatisfiableConstraintAction,
) []corev1.TopologySpreadConstraint {
	return slices.DeleteFunc(slices.Clone(specs), func(s corev1.TopologySpreadConstraint) bool {
		return s.WhenUnsatisfiable != action
	})
}

// constraints compiles a template's constraints of one kind. With requireAll, a
// node counts only if it has the topology label of every one of them.
func (c *compiler) constraints(t *cluster.Template, specs []corev1.TopologySpreadConstraint, requireAll bool) []constraint {
	var required []string
	if requireAll {
		for _, s := range specs {
			required = append(required, s.TopologyKey)
		}
	}
	var compiled []constraint
	for _, s := range specs {
		selector := t.Peers
		if len(t.Spec.TopologySpreadConstraints) > 0 {
			selector = podmatch.Selector(s.LabelSelector, t.Labels, s.MatchLabelKeys, nil)
		}
		one := constraint{
			count:      c.count(c.scope(t.Spec, &s, required), s.TopologyKey, t.Namespace, selector),
			maxSkew:    s.MaxSkew,
			minDomains: 1,
			byHost:     s.TopologyKey == corev1.LabelHostname,
		}
		if s.MinDomains != nil {
			one.minDomains = max(1, *s.MinDomains)
		}
		if selector.Matches(labels.Set(t.Labels)) {
			one.selfMatch = 1
		}
		compiled = append(compiled, one)
	}
	return compiled
}

func (c *compiler) scope(pod *corev1.PodSpec, s *corev1.TopologySpreadConstraint, requiredLabels []string) *scope {
	// honoured is the part of the pod's spec that the constraint's policies honour.
	var honoured corev1.PodSpec
	if s.NodeAffinityPolicy == nil || *s.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor {
		honoured.NodeSelector = pod.NodeSelector
		if pod.Affinity != nil {
			honoured.Affinity = &corev1.Affinity{NodeAffinity: pod.Affinity.NodeAffinity}
		}
	}
	barred := cluster.Absent
	honourTaints := s.NodeTaintsPolicy != nil && *s.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	if honourTaints {
		honoured.Tolerations = pod.Tolerations
		barred |= nodematch.BarredStatuses(pod)
	}
	key := fmt.Sprint(requiredLabels, honourTaints, honoured.String())
	if known := c.scopes[key]; known != nil {
		return known
	}
	made := &scope{barred: barred, view: c.view}
	selects := nodematch.Selects(&honoured)
	nodes := c.view.Nodes()
	made.eligible = make([]bool, len(nodes))
	for i := range nodes {
		node := &nodes[i]
		repelled := honourTaints && nodematch.Repels(node.Taints, &honoured)
		made.eligible[i] = hasLabels(node, requiredLabels) && selects(node) && !repelled
	}
	c.scopes[key] = made
	return made
}

func hasLabels(node *cluster.Node, keys []string) bool {
	for _, key := range keys {
		if _, has := node.Labels[key]; !has {
			return false
		}
	}
	return true
}

func (c *compiler) count(s *scope, topologyKey, namespace string, selector labels.Selector) *count {
	key := countKey{s, topologyKey, namespace, podmatch.Describe(selector)}
	if known := c.counts[key]; known != nil {
		return known
	}
	made := &count{Domains: c.index.Domains(topologyKey), scope: s, byNode: topology.NewCounts(len(s.eligible)), version: -1}
	for _, t := range c.index.Matching(selector) {
		if t.Namespace == namespace && !selector.Empty() { // kube-scheduler counts nothing for an empty selector
			c.countedIn[t] = append(c.countedIn[t], made)
		}
	}
	c.counts[key] = made
	return made
}
