// Package interpodaffinity places pods near to, or away from, other pods. It works both
// ways: a placed pod's terms also filter and score the nodes for the pods that they match.
//
// Follows pkg/scheduler/framework/plugins/interpodaffinity, v1.37.
package interpodaffinity

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/topology"
)

// Name is the plugin's name.
const Name = "InterPodAffinity"

const (
	reasonAffinity = iota
	reasonAntiAffinity
	reasonExistingAntiAffinity
)

// count is some pods, by the domain that they are in.
type count struct {
	*topology.Domains
	byDomain topology.Counts
}

func (c *count) isEmpty() bool { return c.byDomain.Occupied() == 0 }

// rules is what concerns the pods of one template.
type rules struct {
	// countedIn is the counts that its pods are part of.
	countedIn []*count
	// A node's domain must have pods of each count in affinity, and of none in the other two.
	// existingAntiAffinity counts the pods whose own anti-affinity matches this template.
	affinity, antiAffinity, existingAntiAffinity []*count
	// matchesOwnAffinity is set if the pod meets its own terms, and so may be the first.
	matchesOwnAffinity bool
	// weights gives what each pod of a count adds to the score of the nodes in its domain.
	weights map[*count]int64
}

type plugin struct {
	byTemplate map[*cluster.Template]*rules
	zeros      []int32 // for Counts.Dense
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	var args arguments
	if err := env.Decode(&args); err != nil {
		return plugins.Plugin{}, err
	}
	p := compile(env, args)
	if len(p.byTemplate) == 0 {
		return plugins.Plugin{Filter: p, Scorer: p}, nil
	}
	return plugins.Plugin{Filter: p, Scorer: p, Tracker: p}, nil
}

func (p plugin) of(pod *plugins.Pod) rules {
	if r := p.byTemplate[pod.Template]; r != nil {
		return *r
	}
	return rules{}
}

func (p plugin) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	for _, c := range p.of(pod).countedIn {
		if domain := c.Of[node]; domain != c.Missing {
			c.byDomain.Add(domain, int32(delta))
		}
	}
}

func (plugin) Reasons() []plugins.Reason {
	return []plugins.Reason{
		reasonAffinity:     {Text: "node(s) didn't match pod affinity rules", Wakes: plugins.PodPlaced},
		reasonAntiAffinity: {Text: "node(s) didn't match pod anti-affinity rules", Wakes: plugins.PodRemoved},
		reasonExistingAntiAffinity: {
			Text:  "node(s) didn't satisfy existing pods anti-affinity rules",
			Wakes: plugins.PodRemoved,
		},
	}
}

func (p plugin) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if r := p.of(pod); len(r.affinity)+len(r.antiAffinity)+len(r.existingAntiAffinity) == 0 {
		return plugins.Nothing
	}
	return plugins.Anything
}

// ReadsOnlyClass lets the scheduler conclude from one pod's failure on the others of its class.
func (plugin) ReadsOnlyClass() {}

// Filter goes from the last reason to the first, so that a node is left with the first that applies.
func (p plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	r := p.of(pod)
	rejectOccupied := func(counts []*count, reason int) {
		for _, c := range counts {
			if c.isEmpty() {
				continue
			}
			pods := c.byDomain.Dense(p.zeros)
			domains := c.Of
			for i, node := range nodes {
				if pods[domains[node]] > 0 {
					verdicts[i] = plugins.Because(reason)
				}
			}
			c.byDomain.Release(p.zeros)
		}
	}
	rejectOccupied(r.existingAntiAffinity, reasonExistingAntiAffinity)
	rejectOccupied(r.antiAffinity, reasonAntiAffinity)
	isFirst := r.matchesOwnAffinity && !slices.ContainsFunc(r.affinity, func(c *count) bool { return !c.isEmpty() })
	for _, c := range r.affinity {
		pods := c.byDomain.Dense(p.zeros)
		for i, node := range nodes {
			if domain := c.Of[node]; domain == c.Missing || !isFirst && pods[domain] == 0 {
				verdicts[i] = plugins.Because(reasonAffinity)
			}
		}
		c.byDomain.Release(p.zeros)
	}
}

func (p plugin) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	if len(p.of(pod).weights) == 0 {
		return plugins.Nothing
	}
	return plugins.Anything
}

func (p plugin) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for c, weight := range p.of(pod).weights { // a sum of integers, so the order of the walk changes nothing
		if c.isEmpty() {
			continue
		}
		pods := c.byDomain.Dense(p.zeros)
		domains := c.Of
		for i, node := range nodes {
			scores[i] += weight * int64(pods[domains[node]])
		}
		c.byDomain.Release(p.zeros)
	}
	low, high := slices.Min(scores), slices.Max(scores)
	for i, score := range scores {
		scores[i] = int64(plugins.MaxScore * (float64(score-low) / float64(max(1, high-low))))
	}
}
