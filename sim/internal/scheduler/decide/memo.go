package decide

import (
	"math"
	"math/bits"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
)

// memo is what the cacheable plugins have said about one class of pods.
//
// The answers are kept by node, so they hold however other nodes join and leave. A search reads only
// their summaries, one for each block of the search order. Before it does, refresh brings the
// summary up to date: the block's change log names the nodes to ask about again. If the log does
// not reach back far enough, or the block holds other nodes now, the summary is rebuilt from the
// answers, and the time of each answer shows whether it still holds.
type memo struct {
	class *cluster.Class
	// The filters before the first that cannot be cached are cached, and the rest are
	// asked live, so that a node is always blamed on its first failing filter. With none
	// live, the memo also covers the room that is kept for nominated pods.
	cachedFilters, liveFilters []*filter
	cachedScorers, liveScorers []profile.Scorer
	// usesNodeCount is set if one of cachedScorers is a nodeCountScorer.
	usesNodeCount bool

	// The answers, by node. A score means nothing unless the node is accepted.
	rejections []rejection
	scores     []int64
	askedAt    []generation
	// resetAt is when the memo was last emptied. Older answers may be about another class.
	resetAt generation

	blocks    []*blockNodes // the search order
	summaries []summary     // by block

	// tally counts the rejections of the nodes that were present at talliedAt.
	tally     tally
	talliedAt generation
	diagnosis *Diagnosis // the last one, to share while it holds
}

// summary sums up a memo's answers on one block, a bit a node.
type summary struct {
	seen     int    // how many entries of the block's change log it covers, or neverSeen
	feasible uint64 // the nodes that pass the cached filters
	top      uint64 // the feasible nodes whose score is best, which may be none
	best     int64  // no feasible node scores more
}

const neverSeen = -1

// nodeCountScorer is optional for a scorer that declares plugins.OneNode. It marks one whose
// scores also depend on how many nodes are present, so that they are dropped when that changes.
type nodeCountScorer interface{ UsesNodeCount() }

func (d *Decider) memoFor(pod *plugins.Pod) *memo {
	if m := d.memos.byClass[pod.Class]; m != nil {
		return m
	}
	m := d.memos.add(pod.Class)
	m.sortFilters(pod, d.filters)
	m.sortScorers(pod, d.scorers)
	return m
}

// sortFilters divides the filters into cached and live ones, by what they declare about the class.
func (m *memo) sortFilters(pod *plugins.Pod, filters []filter) {
	m.cachedFilters = m.cachedFilters[:0]
	m.liveFilters = m.liveFilters[:0]
	for i := range filters {
		f := &filters[i]
		switch inputs := f.inputs(pod); {
		case inputs == plugins.Nothing:
		case inputs == plugins.OneNode && len(m.liveFilters) == 0:
			m.cachedFilters = append(m.cachedFilters, f)
		default:
			m.liveFilters = append(m.liveFilters, f)
		}
	}
}

// sortScorers does the same for the scorers.
func (m *memo) sortScorers(pod *plugins.Pod, scorers []profile.Scorer) {
	m.cachedScorers = m.cachedScorers[:0]
	m.liveScorers = m.liveScorers[:0]
	m.usesNodeCount = false
	for _, s := range scorers {
		switch scoreInputs(s, pod) {
		case plugins.Nothing:
		case plugins.OneNode:
			m.cachedScorers = append(m.cachedScorers, s)
			if _, uses := s.Scorer.(nodeCountScorer); uses {
				m.usesNodeCount = true
			}
		default:
			m.liveScorers = append(m.liveScorers, s)
		}
	}
}

func scoreInputs(s profile.Scorer, pod *plugins.Pod) plugins.Inputs {
	if declares, ok := s.Scorer.(plugins.ScoreInputs); ok {
		return declares.ScoreInputs(pod)
	}
	return plugins.Anything
}

// refresh asks the cached plugins about the stale nodes in the spans' blocks.
func (d *Decider) refresh(pod *plugins.Pod, m *memo, spans []span) {
	stale := d.stale[:0]
	for _, s := range spans {
		if m.summaries[s.block].seen == d.memos.logs[s.block].changes {
			continue
		}
		if nodes := d.memos.catchUp(m, s.block, len(d.order)); nodes != 0 {
			stale = append(stale, span{s.block, nodes})
		}
	}
	d.stale = stale
	if len(stale) == 0 {
		return
	}

	b := d.gather(stale)
	askedAt, now := m.askedAt, d.memos.now
	for _, node := range b.nodes {
		askedAt[node] = now
	}
	rejections := b.runFilters(pod, m.cachedFilters)
	if len(m.liveFilters) == 0 {
		rejections = d.addNominatedRejections(pod, b, rejections)
	}
	if rejections == nil {
		m.storeAccepted(stale)
	} else {
		b.nodes = m.storeRejections(stale, b.nodes, rejections) // only feasible nodes are scored
	}
	m.storeScores(stale, b.nodes, b.runScorers(pod, m.cachedScorers))
}

// storeAccepted notes that all of the spans' nodes pass the filters.
func (m *memo) storeAccepted(spans []span) {
	for _, s := range spans {
		sum := &m.summaries[s.block]
		// Nothing is new about those that passed before too.
		for rest := s.nodes &^ sum.feasible; rest != 0; rest &= rest - 1 {
			m.setRejection(firstOf(m.blocks[s.block], rest), accepted)
		}
		sum.feasible |= s.nodes
		sum.top &^= s.nodes
	}
}

// storeRejections takes the filters' answers on the spans' nodes. It leaves only the feasible ones
// in the spans, and returns those.
func (m *memo) storeRejections(spans []span, nodes []cluster.NodeID, rejections []rejection) []cluster.NodeID {
	rejections = rejections[:len(nodes)]
	n, kept := 0, 0
	for i, s := range spans {
		feasible := uint64(0)
		for rest := s.nodes; rest != 0; rest &= rest - 1 {
			node, now := nodes[n], rejections[n]
			n++
			if m.rejections[node] != now {
				m.setRejection(node, now)
			}
			passes := allIf(now.verdict == plugins.Fits)
			feasible |= lowestBit(rest) & passes
			nodes[kept] = node
			kept += int(passes & 1)
		}
		sum := &m.summaries[s.block]
		sum.feasible = sum.feasible&^s.nodes | feasible
		sum.top &^= s.nodes
		spans[i].nodes = feasible
	}
	return nodes[:kept]
}

func (m *memo) setRejection(node cluster.NodeID, now rejection) {
	m.tally.add(m.rejections[node], -1)
	m.tally.add(now, 1)
	m.rejections[node] = now
}

// storeScores takes the scorers' answers on the spans' nodes.
func (m *memo) storeScores(spans []span, nodes []cluster.NodeID, totals []int64) {
	scores := m.scores
	for _, s := range spans {
		count := bits.OnesCount64(s.nodes)
		best := int64(math.MinInt64)
		for i, total := range totals[:count] {
			scores[nodes[i]] = total
			best = max(best, total)
		}
		sum := &m.summaries[s.block]
		if best > sum.best {
			sum.best = best
			sum.top = 0
		}
		if best == sum.best {
			sum.top |= nodesWithTotal(s.nodes, totals[:count], best)
		}
		nodes, totals = nodes[count:], totals[count:]
	}
}
