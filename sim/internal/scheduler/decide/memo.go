package decide

import (
	"math"
	"math/bits"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
)

const blockSize = 64

// block sums up 64 neighbouring nodes for one class, a bit a node.
type block struct {
	seen     int    // the changes that the plugins have been asked about, or unseen
	feasible uint64 // passes the cached filters
	top      uint64 // the feasible nodes that score best, which may be none
	best     int64  // no feasible node scores more
}

// memo is what the cacheable plugins have said about one class, by search position.
type memo struct {
	class *cluster.Class
	// The filters before the first that cannot be cached are cached, and the rest are
	// asked live, so that a node is always blamed on its first failing filter. With none
	// live, the memo also covers the room that is kept for nominees.
	cachedFilters, liveFilters []*filter
	cachedScorers, liveScorers []profile.Scorer

	blocks     []block
	scores     [][blockSize]int64
	rejections []rejection
	tally      tally
	diagnosis  *Diagnosis // the last one, to share while it holds
}

// memos is a bounded cache of memos, and the logs of changes that keep them true.
// A change costs one entry in a log, however many classes there are.
type memos struct {
	nodes    int
	byClass  map[*cluster.Class]*memo
	all      []*memo
	capacity int
	evict    int

	logs []changeLog // by block
}

// changeLog is a ring of the nodes of one block that changed last. A decision reads only those of the blocks that it searches.
type changeLog struct {
	changes int
	nodes   [logLength]uint8
}

const (
	logLength = 2 * blockSize
	// unseen is too long ago for any log.
	unseen = -logLength - 1
)

func newMemos(nodes int) memos {
	const budgetBytes, bytesPerNode, fewest, most = 64 << 20, 16, 4, 1024
	return memos{
		nodes:    nodes,
		byClass:  map[*cluster.Class]*memo{},
		capacity: min(most, max(fewest, budgetBytes/(bytesPerNode*max(1, nodes)))),
		logs:     make([]changeLog, (nodes+blockSize-1)/blockSize),
	}
}

func (ms *memos) logChange(position int32) {
	log := &ms.logs[uint32(position)/blockSize]
	log.nodes[uint(log.changes)%logLength] = uint8(uint32(position) % blockSize)
	log.changes++
}

// catchUp returns the nodes of a block that have changed since a memo last saw it.
func (ms *memos) catchUp(m *memo, block int) (stale uint64) {
	log, seen := &ms.logs[block], m.blocks[block].seen
	if m.blocks[block].seen = log.changes; log.changes-seen > logLength {
		return lowBits(ms.nodes - block*blockSize)
	}
	for i := seen; i < log.changes; i++ {
		stale |= 1 << (log.nodes[uint(i)%logLength] % blockSize)
	}
	return stale
}

// claim returns a memo for a new class, taking the oldest if the cache is full.
// What it says of the earlier class is stale, and is replaced before it is read.
func (ms *memos) claim(class *cluster.Class) *memo {
	if len(ms.all) < ms.capacity {
		ms.evict = len(ms.all)
		ms.all = append(ms.all, &memo{
			blocks:     make([]block, len(ms.logs)),
			scores:     make([][blockSize]int64, len(ms.logs)),
			rejections: make([]rejection, ms.nodes),
		})
	}
	m := ms.all[ms.evict]
	ms.evict = (ms.evict + 1) % ms.capacity
	delete(ms.byClass, m.class)
	m.class, ms.byClass[class] = class, m
	for i := range m.blocks {
		m.blocks[i].seen = unseen
	}
	return m
}

func (d *Decider) memoFor(pod *plugins.Pod) *memo {
	if m := d.memos.byClass[pod.Class]; m != nil {
		return m
	}
	m := d.memos.claim(pod.Class)
	d.plan(pod, m)
	return m
}

// plan sorts the plugins by what they declare about a class.
func (d *Decider) plan(pod *plugins.Pod, m *memo) {
	m.cachedFilters, m.liveFilters = m.cachedFilters[:0], m.liveFilters[:0]
	for i := range d.filters {
		f := &d.filters[i]
		switch inputs := f.inputs(pod); {
		case inputs == plugins.Nothing:
		case inputs == plugins.OneNode && len(m.liveFilters) == 0:
			m.cachedFilters = append(m.cachedFilters, f)
		default:
			m.liveFilters = append(m.liveFilters, f)
		}
	}
	m.cachedScorers, m.liveScorers = m.cachedScorers[:0], m.liveScorers[:0]
	for _, s := range d.scorers {
		switch scoreInputs(s, pod) {
		case plugins.Nothing:
		case plugins.OneNode:
			m.cachedScorers = append(m.cachedScorers, s)
		default:
			m.liveScorers = append(m.liveScorers, s)
		}
	}
}

func (f *filter) inputs(pod *plugins.Pod) plugins.Inputs {
	if declares, ok := f.Filter.(plugins.FilterInputs); ok {
		return declares.FilterInputs(pod)
	}
	return plugins.Anything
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
		if m.blocks[s.block].seen != d.memos.logs[s.block].changes {
			stale = append(stale, span{s.block, d.memos.catchUp(m, s.block)})
		}
	}
	if d.stale = stale; len(stale) == 0 {
		return
	}
	b := d.gather(stale)
	rejections := b.judge(pod, m.cachedFilters)
	if len(m.liveFilters) == 0 {
		rejections = d.addNominees(pod, b, rejections)
	}
	if m.noteVerdicts(stale, rejections); rejections != nil {
		b = d.gather(stale)
	}
	m.noteScores(stale, b.score(pod, m.cachedScorers))
}

// noteVerdicts leaves the feasible nodes in the spans.
func (m *memo) noteVerdicts(spans []span, rejections []rejection) {
	n := 0
	for i, s := range spans {
		at, rest := &m.blocks[s.block], s.nodes
		if rejections == nil { // those that passed before too have nothing to note
			rest &^= at.feasible
		}
		for ; rest != 0; rest &= rest - 1 {
			was, now := &m.rejections[s.block*blockSize+bits.TrailingZeros64(rest)], accepted
			if rejections != nil {
				now, n = rejections[n], n+1
			}
			if now != accepted {
				spans[i].nodes &^= rest & -rest
			} else if at.feasible&rest&-rest != 0 {
				continue
			}
			if *was != now {
				m.tally.add(*was, -1)
				m.tally.add(now, 1)
				*was = now
			}
		}
		at.feasible, at.top = at.feasible&^s.nodes|spans[i].nodes, at.top&^s.nodes
	}
}

func (m *memo) noteScores(spans []span, totals []int64) {
	n := 0
	for _, s := range spans {
		at, scores, best := &m.blocks[s.block], &m.scores[s.block], int64(math.MinInt64)
		for rest := s.nodes; rest != 0; rest &= rest - 1 {
			scores[bits.TrailingZeros64(rest)%blockSize], best = totals[n], max(best, totals[n])
			n++
		}
		if best > at.best {
			at.top, at.best = 0, best
		}
		if best == at.best {
			at.top |= m.scoring(s, best)
		}
	}
}

// lowBits returns a word with its n lowest bits set.
func lowBits(n int) uint64 { return 1<<min(n, blockSize) - 1 }
