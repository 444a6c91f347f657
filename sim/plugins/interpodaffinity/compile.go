package interpodaffinity

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/topology"
)

type arguments struct {
	// HardWeight is how much a placed pod's required affinity draws the pods that it matches.
	HardWeight int64 `key:"hardPodAffinityWeight" default:"1" min:"0" max:"100"`
	// OwnTermsOnly leaves a pod unscored unless it has preferred terms itself.
	OwnTermsOnly bool `key:"ignorePreferredTermsOfExistingPods"`
}

func matchesAll(terms []podmatch.Term, t *cluster.Template) bool {
	return !slices.ContainsFunc(terms, func(m podmatch.Term) bool { return !m.Matches(t) })
}

// compiler shares a count between all the templates that have an equal term.
type compiler struct {
	plugin
	index  *topology.Index
	counts map[string]*count
	// hasPreferred holds the templates that have preferred terms of their own.
	hasPreferred map[*cluster.Template]bool
}

func compile(env plugins.Env, args arguments) plugin {
	c := &compiler{
		plugin:       plugin{byTemplate: map[*cluster.Template]*rules{}, zeros: make([]int32, len(env.View.Nodes())+1)},
		index:        topology.NewIndex(env.View.Nodes(), env.Templates),
		counts:       map[string]*count{},
		hasPreferred: map[*cluster.Template]bool{},
	}
	for _, t := range env.Templates {
		if t.Spec.Affinity == nil {
			continue
		}
		if affinity := t.Spec.Affinity.PodAffinity; affinity != nil {
			c.addRequiredAffinity(t, affinity.RequiredDuringSchedulingIgnoredDuringExecution, args.HardWeight)
			c.addPreferred(t, affinity.PreferredDuringSchedulingIgnoredDuringExecution, 1)
		}
		if anti := t.Spec.Affinity.PodAntiAffinity; anti != nil {
			c.addRequiredAntiAffinity(t, anti.RequiredDuringSchedulingIgnoredDuringExecution)
			c.addPreferred(t, anti.PreferredDuringSchedulingIgnoredDuringExecution, -1)
		}
	}
	for t, r := range c.byTemplate {
		if args.OwnTermsOnly && !c.hasPreferred[t] {
			r.weights = nil
		}
	}
	return c.plugin
}

// addRequiredAffinity compiles terms for which a pod counts only if it matches them all.
func (c *compiler) addRequiredAffinity(t *cluster.Template, specs []corev1.PodAffinityTerm, hardWeight int64) {
	var terms []podmatch.Term
	for _, spec := range specs {
		terms = append(terms, podmatch.NewTerm(t, &spec))
	}
	for _, m := range terms {
		r := c.rules(t)
		r.affinity = append(r.affinity, c.countMatching(m.TopologyKey, terms...))
		r.matchesOwnAffinity = matchesAll(terms, t)
		if hardWeight > 0 {
			c.weighForOthers(t, m, hardWeight)
		}
	}
}

func (c *compiler) addRequiredAntiAffinity(t *cluster.Template, specs []corev1.PodAffinityTerm) {
	for _, spec := range specs {
		m := podmatch.NewTerm(t, &spec)
		r := c.rules(t)
		r.antiAffinity = append(r.antiAffinity, c.countMatching(m.TopologyKey, m))
		c.countOwners(t, m, "anti-affinity", func(matched *rules, owners *count) {
			matched.existingAntiAffinity = append(matched.existingAntiAffinity, owners)
		})
	}
}

// addPreferred compiles preferred terms, with a sign of 1 for affinity and -1 for anti-affinity.
func (c *compiler) addPreferred(t *cluster.Template, specs []corev1.WeightedPodAffinityTerm, sign int64) {
	for _, spec := range specs {
		m := podmatch.NewTerm(t, &spec.PodAffinityTerm)
		weight := sign * int64(spec.Weight)
		c.rules(t).weights[c.countMatching(m.TopologyKey, m)] += weight
		c.weighForOthers(t, m, weight)
		c.hasPreferred[t] = true
	}
}

// weighForOthers makes a template's placed pods count in the scores of the pods that its term matches.
func (c *compiler) weighForOthers(t *cluster.Template, m podmatch.Term, weight int64) {
	c.countOwners(t, m, fmt.Sprint("weight ", weight), func(matched *rules, owners *count) {
		matched.weights[owners] += weight
	})
}

// countMatching returns the count of the pods that all the terms match.
func (c *compiler) countMatching(topologyKey string, terms ...podmatch.Term) *count {
	return c.count("matching", topologyKey, terms, func(matched *rules, pods *count) {
		matched.countedIn = append(matched.countedIn, pods)
	})
}

// countOwners counts a template's pods among those that have a term in some role.
// affect gives that count its effect on a template that the term matches.
func (c *compiler) countOwners(t *cluster.Template, m podmatch.Term, role string, affect func(matched *rules, owners *count)) {
	owners := c.count(role, m.TopologyKey, []podmatch.Term{m}, affect)
	r := c.rules(t)
	r.countedIn = append(r.countedIn, owners)
}

// count returns the count for some terms in a role. If it is new, onMatch is called for each template that they all match.
func (c *compiler) count(role, topologyKey string, terms []podmatch.Term, onMatch func(*rules, *count)) *count {
	key := fmt.Sprint(role, topologyKey, terms)
	if known := c.counts[key]; known != nil {
		return known
	}
	domains := c.index.Domains(topologyKey)
	made := &count{domains, topology.NewCounts(int(domains.Missing) + 1)}
	for _, t := range c.index.Matching(terms[0].Selector) {
		if matchesAll(terms, t) {
			onMatch(c.rules(t), made)
		}
	}
	c.counts[key] = made
	return made
}

func (c *compiler) rules(t *cluster.Template) *rules {
	if c.byTemplate[t] == nil {
		c.byTemplate[t] = &rules{weights: map[*count]int64{}}
	}
	return c.byTemplate[t]
}
