package decide

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// selectHost chooses among the feasible nodes in d.spans, whose number is found.
func (d *Decider) selectHost(pod *plugins.Pod, m *memo, found int) cluster.NodeID {
	d.best = d.best[:0]
	best := int64(math.MinInt64)
	offer := func(s span, score int64) {
		if score > best {
			best = score
			d.best = d.best[:0]
		}
		if score == best && s.nodes != 0 {
			d.best = append(d.best, s)
		}
	}
	if len(m.liveScorers) == 0 || found == 1 {
		for _, s := range d.spans {
			if s.nodes != 0 && m.summaries[s.block].best >= best {
				offer(m.topOf(s, best))
			}
		}
	} else {
		b := d.gather(d.spans)
		nodes, totals := b.nodes, b.runScorers(pod, m.liveScorers)
		for _, s := range d.spans {
			count := bits.OnesCount64(s.nodes)
			offer(m.topWithLiveScores(s, nodes[:count], totals[:count], best))
			nodes, totals = nodes[count:], totals[count:]
		}
	}
	return d.breakTie()
}

// topOf returns the best cached score of a span, and unless that is below toBeat, the nodes that have it.
func (m *memo) topOf(s span, toBeat int64) (span, int64) {
	sum := &m.summaries[s.block]
	if sum.top == 0 {
		feasible := span{s.block, sum.feasible}
		sum.best = m.bestScore(feasible)
		if sum.best < toBeat {
			sum.best++ // With no top, it must be a score that no node has.
			return span{}, math.MinInt64
		}
		sum.top = m.nodesWithScore(feasible, sum.best)
	}
	if top := sum.top & s.nodes; top != 0 {
		return span{s.block, top}, sum.best
	}
	if sum.best == toBeat {
		return span{}, math.MinInt64
	}
	best := m.bestScore(s)
	if best < toBeat {
		return span{}, best
	}
	return span{s.block, m.nodesWithScore(s, best)}, best
}

// bestScore returns the highest cached score of a span's nodes.
func (m *memo) bestScore(s span) int64 {
	scores, block := m.scores, m.blocks[s.block]
	best := int64(math.MinInt64)
	if first, count, isRun := unbroken(s.nodes); isRun {
		for _, node := range block[first : first+count] {
			best = max(best, scores[node])
		}
		return best
	}
	for rest := s.nodes; rest != 0; rest &= rest - 1 {
		best = max(best, scores[firstOf(block, rest)])
	}
	return best
}

// nodesWithScore returns the nodes of a span whose cached score is the given one.
func (m *memo) nodesWithScore(s span, score int64) (nodes uint64) {
	scores, block := m.scores, m.blocks[s.block]
	if first, count, isRun := unbroken(s.nodes); isRun {
		for _, node := range slices.Backward(block[first : first+count]) {
			nodes = nodes<<1 | 1&allIf(scores[node] == score)
		}
		return nodes << first
	}
	for rest := s.nodes; rest != 0; rest &= rest - 1 {
		nodes |= lowestBit(rest) & allIf(scores[firstOf(block, rest)] == score)
	}
	return nodes
}

// nodesWithTotal returns those of some nodes, each with its total in turn, that have the given one.
func nodesWithTotal(nodes uint64, totals []int64, wanted int64) (found uint64) {
	for _, total := range totals {
		found |= lowestBit(nodes) & allIf(total == wanted)
		nodes &= nodes - 1
	}
	return found
}

// topWithLiveScores adds the cached scores of a span's nodes to their live ones, in totals. It returns
// the best total, and unless that is below toBeat, the nodes that have it.
func (m *memo) topWithLiveScores(s span, nodes []cluster.NodeID, totals []int64, toBeat int64) (span, int64) {
	scores := m.scores
	best := int64(math.MinInt64)
	for i, node := range nodes[:len(totals)] {
		totals[i] += scores[node]
		best = max(best, totals[i])
	}
	if best < toBeat {
		return span{}, best
	}
	return span{s.block, nodesWithTotal(s.nodes, totals, best)}, best
}

// breakTie chooses among the nodes in d.best.
func (d *Decider) breakTie() cluster.NodeID {
	switch {
	case d.heapTies:
		return d.topOfHeap()
	case d.rank != nil:
		return d.firstByRank()
	default:
		return d.anyAtRandom()
	}
}

func (d *Decider) firstByRank() cluster.NodeID {
	nodes := d.gather(d.best).nodes
	first := nodes[0]
	for _, node := range nodes {
		if d.rank[node] < d.rank[first] {
			first = node
		}
	}
	return first
}

func (d *Decider) anyAtRandom() cluster.NodeID {
	tied := 0
	for _, s := range d.best {
		tied += bits.OnesCount64(s.nodes)
	}
	n := d.ties.IntN(tied)
	spans := d.best
	for n >= bits.OnesCount64(spans[0].nodes) {
		n -= bits.OnesCount64(spans[0].nodes)
		spans = spans[1:]
	}
	return d.blocks[spans[0].block][nthBit(spans[0].nodes, n)]
}

// topOfHeap returns the node that v1.37 picks. It lays the feasible nodes out as a
// binary heap in the order found. Building that heap lifts the first best node in
// a walk that takes each parent before its left and then its right subtree.
func (d *Decider) topOfHeap() cluster.NodeID {
	winner := 0
	firstPath := uint64(math.MaxUint64)
	spans := d.spans
	foundBefore := 0 // the feasible nodes before spans[0]
	for _, best := range d.best {
		for spans[0].block != best.block || spans[0].nodes&best.nodes == 0 {
			foundBefore += bits.OnesCount64(spans[0].nodes)
			spans = spans[1:]
		}
		for rest := best.nodes; rest != 0; rest &= rest - 1 {
			bit := bits.TrailingZeros64(rest)
			// Counted from 1, the bits of an index in the heap spell its path from the root.
			// Aligned to the left, paths sort in the order of the walk.
			index := uint64(foundBefore + bits.OnesCount64(spans[0].nodes&lowBits(bit)) + 1)
			if path := index << bits.LeadingZeros64(index); path < firstPath {
				winner = best.block*blockSize + bit
				firstPath = path
			}
		}
	}
	return d.order[winner]
}
