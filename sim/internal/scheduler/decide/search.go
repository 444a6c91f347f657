package decide

import (
	"math/bits"

	"github.com/ksim/ksim/sim/plugins"
)

// numFeasibleNodesToFind returns how many feasible nodes end a search.
func numFeasibleNodesToFind(nodes, percentage int) int {
	const minNodes, minPercentage = 100, 5
	if percentage == 0 {
		percentage = max(minPercentage, 50-nodes/125)
	}
	return min(nodes, max(minNodes, nodes*percentage/100))
}

// search looks for feasible nodes from d.start on, and leaves up to toFind of them in d.spans.
//
// Like kube-scheduler, it stops only on meeting one more than it needs, so the
// nodes that it rejects on the way to that one count as examined.
func (d *Decider) search(pod *plugins.Pod, m *memo, toFind int) (found, examined int) {
	size := len(d.order)
	d.spans = d.spans[:0]
	for examined < size {
		// Take the fewest blocks that could end the search, so that the plugins get one long list.
		first := len(d.spans)
		goal := min(size, examined+toFind+1-found)
		for examined < goal {
			position := uint(d.start + examined)
			if position >= uint(size) {
				position -= uint(size)
			}
			offset := position % blockSize
			length := min(blockSize-offset, uint(size)-position, uint(size-examined))
			d.spans = append(d.spans, span{int(position / blockSize), allBits >> ((blockSize - length) % blockSize) << offset})
			examined += int(length)
		}
		spans := d.spans[first:]
		d.keepFeasible(pod, m, spans)

		for i := range spans {
			s := &spans[i]
			count := bits.OnesCount64(s.nodes)
			if found+count > toFind {
				surplus := nthBit(s.nodes, toFind-found)
				s.nodes &= lowBits(surplus)
				d.spans = d.spans[:first+i+1]
				return toFind, (s.block*blockSize + surplus - d.start + size) % size
			}
			found += count
		}
	}
	return found, examined
}

// keepFeasible takes the nodes that a pod does not fit out of the spans.
func (d *Decider) keepFeasible(pod *plugins.Pod, m *memo, spans []span) {
	d.refresh(pod, m, spans)
	for i := range spans {
		spans[i].nodes &= m.summaries[spans[i].block].feasible
	}
	for _, f := range m.liveFilters {
		d.gather(spans).dropRejected(pod, f, spans)
	}
	if len(m.liveFilters) == 0 || !d.hasNominatedPods() {
		return
	}
	for i, s := range spans {
		for rest := s.nodes; rest != 0; rest &= rest - 1 {
			if d.filterWithNominatedPods(pod, firstOf(d.blocks[s.block], rest)) != accepted {
				spans[i].nodes &^= lowestBit(rest)
			}
		}
	}
}
