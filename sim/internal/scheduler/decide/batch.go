package decide

import (
	"math/bits"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
)

// batch is a list of nodes to put to plugins in one call each, with room for the answers.
// The nodes are in the order of their spans' bits, so walking those again finds each answer.
type batch struct {
	nodes []cluster.NodeID
	// verdicts and scores are all zero between calls.
	verdicts       []plugins.Verdict
	rejections     []rejection
	scores, totals []int64
}

func newBatch(size int) batch {
	return batch{
		nodes:      make([]cluster.NodeID, 0, size),
		verdicts:   make([]plugins.Verdict, size),
		rejections: make([]rejection, size),
		scores:     make([]int64, size),
		totals:     make([]int64, size),
	}
}

// gather makes the spans' nodes the batch.
func (d *Decider) gather(spans []span) *batch {
	nodes := d.batch.nodes[:cap(d.batch.nodes)]
	n := 0
	for _, s := range spans {
		block := d.blocks[s.block]
		if first, count, isRun := unbroken(s.nodes); isRun && count > 1 {
			n += copy(nodes[n:], block[first:first+count])
			continue
		}
		for rest := s.nodes; rest != 0; rest &= rest - 1 {
			nodes[n] = firstOf(block, rest)
			n++
		}
	}
	d.batch.nodes = nodes[:n]
	return &d.batch
}

// runFilters runs every filter on every node, even one that has already failed: the cause of a
// wait depends on everything that stands in the pod's way. It returns nil if all nodes pass.
func (b *batch) runFilters(pod *plugins.Pod, filters []*filter) (rejections []rejection) {
	verdicts := b.verdicts[:len(b.nodes)]
	for _, f := range filters {
		f.Filter.Filter(pod, b.nodes, verdicts)
		for i, verdict := range verdicts {
			if verdict == plugins.Fits {
				continue
			}
			if rejections == nil {
				rejections = b.noRejections()
			}
			rejections[i] = rejections[i].then(f.rejection(verdict))
			verdicts[i] = plugins.Fits
		}
	}
	return rejections
}

func (b *batch) noRejections() []rejection {
	rejections := b.rejections[:len(b.nodes)]
	clear(rejections)
	return rejections
}

// dropRejected takes the nodes that a filter rejects out of the spans, from which the batch was gathered.
func (b *batch) dropRejected(pod *plugins.Pod, f *filter, spans []span) {
	verdicts := b.verdicts[:len(b.nodes)]
	f.Filter.Filter(pod, b.nodes, verdicts)
	for i := range spans {
		rest, kept := spans[i].nodes, uint64(0)
		count := bits.OnesCount64(rest)
		for _, verdict := range verdicts[:count] {
			kept |= lowestBit(rest) & allIf(verdict == plugins.Fits)
			rest &= rest - 1
		}
		spans[i].nodes = kept
		verdicts = verdicts[count:]
	}
	clear(b.verdicts[:len(b.nodes)])
}

// runScorers returns each node's weighted sum.
func (b *batch) runScorers(pod *plugins.Pod, scorers []profile.Scorer) []int64 {
	if len(b.nodes) == 0 {
		return nil // scorers are promised at least one node
	}
	totals, scores := b.totals[:len(b.nodes)], b.scores[:len(b.nodes)]
	clear(totals)
	for i := range scorers {
		weight := scorers[i].Weight
		scorers[i].Score(pod, b.nodes, scores)
		for j, score := range scores {
			totals[j] += weight * score
			scores[j] = 0
		}
	}
	return totals
}
