package podtopologyspread

import (
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Score gives 0 to a node that lacks a label, and ranks the others as if it were not there.
func (p *plugin) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	r := p.of(pod)
	if len(r.soft) == 0 {
		return
	}
	if r.systemDefaulted || !slices.ContainsFunc(r.soft, func(c constraint) bool { return !c.Complete }) {
		p.rank(r.soft, nodes, scores)
		return
	}
	lacksLabel := func(node cluster.NodeID) bool {
		return slices.ContainsFunc(r.soft, func(c constraint) bool { return c.Of[node] == c.Missing })
	}
	p.labelled = slices.DeleteFunc(append(p.labelled[:0], nodes...), lacksLabel)
	ranked := len(p.labelled)
	p.rank(r.soft, p.labelled, scores[:ranked])
	// Move each score out to its node's index, from the back so that none is overwritten before it is read.
	for i, node := range slices.Backward(nodes) {
		score := int64(0)
		if !lacksLabel(node) {
			ranked--
			score = scores[ranked]
		}
		scores[i] = score
	}
}

// rank scores the nodes, the highest where the fewest matching pods are.
func (p *plugin) rank(constraints []constraint, nodes []cluster.NodeID, scores []int64) {
	p.raw = slices.Grow(p.raw[:0], len(nodes))[:len(nodes)]
	clear(p.raw)
	for _, c := range constraints {
		p.addRawScores(c, nodes)
	}
	low, high := int64(math.MaxInt64), int64(0)
	for i, raw := range p.raw {
		score := int64(raw + 0.5) // the same as math.Round for these, and much faster
		scores[i] = score
		low, high = min(low, score), max(high, score)
	}
	scale := func(score int64) int64 {
		if high == 0 {
			return plugins.MaxScore
		}
		return plugins.MaxScore * (high + low - score) / high
	}
	// Evenly spread pods leave few distinct scores, and a table of them saves a division for each node.
	var scaled [64]int64
	if high-low >= int64(min(len(scaled), len(scores))) {
		for i, score := range scores {
			scores[i] = scale(score)
		}
		return
	}
	for above := range high - low + 1 {
		scaled[above] = scale(low + above)
	}
	for i, score := range scores {
		scores[i] = scaled[score-low]
	}
}

// addRawScores adds each node's matching pods, weighted by the logarithm of the number of domains among the nodes.
func (p *plugin) addRawScores(c constraint, nodes []cluster.NodeID) {
	counts, domains := &c.byNode, len(nodes)
	if !c.byHost {
		c.refresh(&p.watch)
		counts, domains = &c.byDomain, p.countDomains(c, nodes)
	}
	pods := counts.Dense(p.zeros)
	defer counts.Release(p.zeros)
	raw := p.raw[:len(nodes)]
	weight := math.Log(float64(domains + 2))
	skew := float64(c.maxSkew - 1)
	// The outer conversions below forbid a fused multiply-add, which would round differently on some processors.
	if c.byHost && c.Complete {
		for i, node := range nodes {
			raw[i] += float64(float64(pods[node])*weight) + skew
		}
		return
	}
	of, missing := c.Of, c.Missing
	for i, node := range nodes {
		if at := of[node]; at != missing {
			if c.byHost {
				at = int32(node)
			}
			raw[i] += float64(float64(pods[at])*weight) + skew
		}
	}
}

// countDomains counts the domains among some nodes. It stops once it has met them all, which with a few zones is at once.
func (p *plugin) countDomains(c constraint, nodes []cluster.NodeID) (domains int) {
	all := int(c.Missing)
	if !c.Complete {
		all++
	}
	of := c.Of
	seen := p.zeros
	looked := 0
	for ; looked < len(nodes) && domains < all; looked++ {
		if domain := of[nodes[looked]]; seen[domain] == 0 {
			seen[domain] = 1
			domains++
		}
	}
	if all <= looked {
		clear(seen[:all])
		return domains
	}
	for _, node := range nodes[:looked] {
		seen[of[node]] = 0
	}
	return domains
}
