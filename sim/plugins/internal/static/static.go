// Package static keeps what plugins work out from things that never change: a
// pod's template, and a node's labels and taints.
package static

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// PerTemplate compiles a T for each template, when it is first needed.
type PerTemplate[T any] struct {
	Compile  func(*cluster.Template) *T
	compiled []*T
}

// For returns a template's T.
func (p *PerTemplate[T]) For(template *cluster.Template) *T {
	for int(template.ID) >= len(p.compiled) {
		p.compiled = append(p.compiled, nil)
	}
	if p.compiled[template.ID] == nil {
		p.compiled[template.ID] = p.Compile(template)
	}
	return p.compiled[template.ID]
}

// NodeSet is a set of nodes, a bit each. It is nil when empty.
type NodeSet []uint64

// Select returns the nodes that match.
func Select(nodes []cluster.Node, matches func(*cluster.Node) bool) NodeSet {
	var set NodeSet
	for i := range nodes {
		if matches(&nodes[i]) {
			if set == nil {
				set = make(NodeSet, (len(nodes)+63)/64)
			}
			set[i/64] |= 1 << (i % 64)
		}
	}
	return set
}

// Has reports whether a node is in the set.
func (s NodeSet) Has(node cluster.NodeID) bool { return s != nil && s[node>>6]&(1<<(node&63)) != 0 }

// Reject gives a verdict, in place of any other, on each of the nodes that is in the set.
func (s NodeSet) Reject(nodes []cluster.NodeID, verdicts []plugins.Verdict, verdict plugins.Verdict) {
	if s == nil {
		return
	}
	for i, node := range nodes {
		if s.Has(node) {
			verdicts[i] = verdict
		}
	}
}

// Weights has a raw score for each node. It is nil when all are 0.
type Weights []int32

// Weigh returns the raw score of each node.
func Weigh(nodes []cluster.Node, weigh func(*cluster.Node) int64) Weights {
	var weights Weights
	for i := range nodes {
		if weight := weigh(&nodes[i]); weight != 0 {
			if weights == nil {
				weights = make(Weights, len(nodes))
			}
			weights[i] = int32(weight)
		}
	}
	return weights
}

// Inputs tells a scorer's inputs: scaling makes each score depend on the other candidates.
func (w Weights) Inputs() plugins.Inputs {
	if w == nil {
		return plugins.Nothing
	}
	return plugins.Anything
}

// Scale scores the nodes so that the heaviest among them gets plugins.MaxScore.
func (w Weights) Scale(nodes []cluster.NodeID, scores []int64) {
	heaviest := int32(0)
	if w != nil {
		for _, node := range nodes {
			heaviest = max(heaviest, w[node])
		}
	}
	if heaviest == 0 {
		clear(scores)
		return
	}
	for i, node := range nodes {
		scores[i] = plugins.MaxScore * int64(w[node]) / int64(heaviest)
	}
}
