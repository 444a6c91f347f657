package decide

import (
	"math"
	"math/bits"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// search leaves the first enough feasible nodes from d.start in d.spans.
//
// Like kube-scheduler, it stops only on meeting one more than it needs, so the
// nodes that it rejects on the way to that one count as examined.
func (d *Decider) search(pod *plugins.Pod, m *memo, enough int) (found, examined int) {
	size := len(d.order)
	d.spans = d.spans[:0]
	for examined < size {
		// Take the fewest blocks that could end the search, so that the plugins get one long list.
		first := len(d.spans)
		for goal := min(size, examined+enough+1-found); examined < goal; {
			position := d.start + examined
			if position >= size {
				position -= size
			}
			offset := position % blockSize
			length := min(blockSize-offset, size-position, size-examined)
			d.spans = append(d.spans, span{position / blockSize, lowBits(length) << offset})
			examined += length
		}
		spans := d.spans[first:]
		d.keepFeasible(pod, m, spans)

		for i := range spans {
			s := &spans[i]
			count := bits.OnesCount64(s.nodes)
			if found+count > enough {
				surplus := nthBit(s.nodes, enough-found)
				s.nodes &= lowBits(surplus)
				d.spans = d.spans[:first+i+1]
				return enough, (s.block*blockSize + surplus - d.start + size) % size
			}
			found += count
		}
	}
	return found, examined
}

func (d *Decider) keepFeasible(pod *plugins.Pod, m *memo, spans []span) {
	d.refresh(pod, m, spans)
	for i := range spans {
		spans[i].nodes &= m.blocks[spans[i].block].feasible
	}
	for _, f := range m.liveFilters {
		d.gather(spans).sift(pod, f, spans)
	}
	for i := 0; i < len(spans) && len(m.liveFilters) > 0 && d.hasNominees(); i++ {
		for rest := spans[i].nodes; rest != 0; rest &= rest - 1 {
			if d.judgeWithNominees(pod, d.order[spans[i].block*blockSize+bits.TrailingZeros64(rest)]) != accepted {
				spans[i].nodes &^= rest & -rest
			}
		}
	}
}

// pick chooses among the nodes that search found.
func (d *Decider) pick(pod *plugins.Pod, m *memo, found int) cluster.NodeID {
	d.best = d.best[:0]
	best := int64(math.MinInt64)
	offer := func(s span, score int64) {
		if score > best {
			best, d.best = score, d.best[:0]
		}
		if score == best && s.nodes != 0 {
			d.best = append(d.best, s)
		}
	}
	if len(m.liveScorers) == 0 || found == 1 {
		for _, s := range d.spans {
			if s.nodes != 0 && m.blocks[s.block].best >= best {
				offer(m.topOf(s))
			}
		}
	} else {
		totals := d.gather(d.spans).score(pod, m.liveScorers)
		for _, s := range d.spans {
			count := bits.OnesCount64(s.nodes)
			offer(m.topWith(s, totals[:count], best))
			totals = totals[count:]
		}
	}
	return d.breakTie()
}

// topOf returns the nodes of a span with the best cached score.
func (m *memo) topOf(s span) (span, int64) {
	at := &m.blocks[s.block]
	if at.top == 0 {
		at.top, at.best = m.scan(span{s.block, at.feasible})
	}
	top, best := at.top&s.nodes, at.best
	if top == 0 {
		top, best = m.scan(s)
	}
	return span{s.block, top}, best
}

func (m *memo) scan(s span) (top uint64, best int64) {
	scores, best := &m.scores[s.block], int64(math.MinInt64)
	for rest := s.nodes; rest != 0; rest &= rest - 1 {
		best = max(best, scores[bits.TrailingZeros64(rest)%blockSize])
	}
	return m.scoring(s, best), best
}

// scoring returns the nodes of a span that have a cached score.
func (m *memo) scoring(s span, score int64) (nodes uint64) {
	scores := &m.scores[s.block]
	for rest := s.nodes; rest != 0; rest &= rest - 1 {
		nodes |= rest & -rest & allIf(scores[bits.TrailingZeros64(rest)%blockSize] == score)
	}
	return nodes
}

// topWith adds the cached scores to a span's live ones, and returns its best nodes if they reach least.
func (m *memo) topWith(s span, totals []int64, least int64) (span, int64) {
	scores, best, rest := &m.scores[s.block], int64(math.MinInt64), s.nodes
	for i := range totals {
		totals[i] += scores[bits.TrailingZeros64(rest)%blockSize]
		best, rest = max(best, totals[i]), rest&(rest-1)
	}
	top, rest := uint64(0), s.nodes
	for i := 0; i < len(totals) && best >= least; i++ {
		top, rest = top|rest&-rest&allIf(totals[i] == best), rest&(rest-1)
	}
	return span{s.block, top}, best
}

func (d *Decider) breakTie() cluster.NodeID {
	if d.heapTies {
		return d.topOfHeap()
	}
	if d.rank != nil {
		nodes := d.gather(d.best).nodes
		first := nodes[0]
		for _, node := range nodes {
			if d.rank[node] < d.rank[first] {
				first = node
			}
		}
		return first
	}
	tied := 0
	for _, s := range d.best {
		tied += bits.OnesCount64(s.nodes)
	}
	n, spans := d.ties.IntN(tied), d.best
	for ; n >= bits.OnesCount64(spans[0].nodes); spans = spans[1:] {
		n -= bits.OnesCount64(spans[0].nodes)
	}
	return d.order[spans[0].block*blockSize+nthBit(spans[0].nodes, n)]
}

// topOfHeap returns the node that v1.37 picks. It lays the feasible nodes out as a
// binary heap in the order found. Building that heap lifts the first best node in
// a walk that takes each parent before its left and then its right subtree.
func (d *Decider) topOfHeap() cluster.NodeID {
	winner, least := 0, uint64(math.MaxUint64)
	before, spans := 0, d.spans
	for _, best := range d.best {
		for ; spans[0].block != best.block || spans[0].nodes&best.nodes == 0; spans = spans[1:] {
			before += bits.OnesCount64(spans[0].nodes)
		}
		for rest := best.nodes; rest != 0; rest &= rest - 1 {
			bit := bits.TrailingZeros64(rest)
			// Counted from 1, an index spells its path from the root. Aligned to the left, paths sort in the walk's order.
			index := uint64(before + bits.OnesCount64(spans[0].nodes&lowBits(bit)) + 1)
			if path := index << bits.LeadingZeros64(index); path < least {
				winner, least = best.block*blockSize+bit, path
			}
		}
	}
	return d.order[winner]
}

// nthBit returns the index of the set bit that has n set bits below it.
func nthBit(word uint64, n int) int {
	for range n {
		word &= word - 1
	}
	return bits.TrailingZeros64(word)
}
