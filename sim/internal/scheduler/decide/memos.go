package decide

import (
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// generation is a time on a clock that ticks at each change that can make an answer stale.
type generation int64

// memos is a bounded cache of memos, and the record of changes that keeps them true.
// A change to a node costs the same, however many classes there are.
type memos struct {
	blocks   []*blockNodes // the search order
	byClass  map[*cluster.Class]*memo
	all      []*memo
	capacity int
	oldest   int // the index in all of the memo to evict next

	now              generation
	changedAt        []generation // by node
	nodeSetChangedAt generation
	logs             []changeLog // by block
}

// changeLog is a ring of the nodes of one block that changed last, each by its index in the block.
// A decision reads only the logs of the blocks that it searches.
type changeLog struct {
	changes int
	nodes   [logLength]uint8
}

const logLength = 2 * blockSize

func newMemos(nodes int, blocks []*blockNodes) memos {
	const (
		budgetBytes  = 64 << 20
		bytesPerNode = 24
		fewest, most = 4, 1024
	)
	return memos{
		blocks:    blocks,
		byClass:   map[*cluster.Class]*memo{},
		capacity:  min(most, max(fewest, budgetBytes/(bytesPerNode*max(1, nodes)))),
		changedAt: make([]generation, nodes),
		logs:      make([]changeLog, len(blocks)),
	}
}

func (ms *memos) tick() generation {
	ms.now++
	return ms.now
}

// add returns an empty memo for a new class. If the cache is full, it reuses the oldest.
func (ms *memos) add(class *cluster.Class) *memo {
	if len(ms.all) < ms.capacity {
		nodes := len(ms.changedAt)
		ms.oldest = len(ms.all)
		ms.all = append(ms.all, &memo{
			rejections: make([]rejection, nodes),
			scores:     make([]int64, nodes),
			askedAt:    make([]generation, nodes),
			blocks:     ms.blocks,
			summaries:  make([]summary, len(ms.blocks)),
			talliedAt:  ms.nodeSetChangedAt,
		})
	}
	m := ms.all[ms.oldest]
	ms.oldest = (ms.oldest + 1) % ms.capacity
	delete(ms.byClass, m.class)
	m.class = class
	ms.byClass[class] = m
	ms.reset(m)
	return m
}

// reset makes all of a memo's answers stale. It need not clear them, since each is replaced before it is read.
func (ms *memos) reset(m *memo) {
	if m.resetAt < ms.nodeSetChangedAt {
		clear(m.summaries) // their bits may stand for other nodes by now
	}
	for i := range m.summaries {
		m.summaries[i].seen = neverSeen
	}
	m.resetAt = ms.tick()
}

// nodeChanged makes the answers on a node stale. Its position is -1 if it is absent.
func (ms *memos) nodeChanged(node cluster.NodeID, position int32) {
	ms.changedAt[node] = ms.tick()
	if position >= 0 {
		log := &ms.logs[uint32(position)/blockSize]
		log.nodes[uint(log.changes)%logLength] = uint8(uint32(position) % blockSize)
		log.changes++
	}
}

// nodeSetChanged takes note that nodes have joined or left, and that some blocks therefore hold other nodes.
func (ms *memos) nodeSetChanged(movedBlocks []int) {
	ms.nodeSetChangedAt = ms.tick()
	for _, block := range movedBlocks {
		ms.logs[block].changes += logLength + 1 // more than the log holds, so each summary of the block is rebuilt
	}
	for _, m := range ms.all {
		if m.usesNodeCount {
			ms.reset(m)
		}
	}
}

// catchUp returns the nodes of a block on which a memo's answers are stale. The caller must replace those answers.
func (ms *memos) catchUp(m *memo, block, present int) (stale uint64) {
	log, sum := &ms.logs[block], &m.summaries[block]
	seen := sum.seen
	sum.seen = log.changes
	size := min(blockSize, present-block*blockSize)
	switch {
	case seen == neverSeen:
		if m.resetAt < ms.nodeSetChangedAt {
			*sum = summary{seen: log.changes} // as in reset
		}
		return lowBits(size)
	case log.changes-seen > logLength:
		return ms.rebuild(m, sum, ms.blocks[block][:size])
	}
	for i := seen; i < log.changes; i++ {
		stale |= 1 << (log.nodes[uint(i)%logLength] % blockSize)
	}
	return stale
}

// rebuild sums up a block's nodes afresh from a memo's answers, and returns those whose answers are stale.
func (ms *memos) rebuild(m *memo, sum *summary, nodes []cluster.NodeID) (stale uint64) {
	changedAt, resetAt := ms.changedAt, m.resetAt
	askedAt, rejections := m.askedAt[:len(changedAt)], m.rejections[:len(changedAt)]
	feasible := uint64(0)
	for _, node := range slices.Backward(nodes) {
		stale = stale<<1 | 1&allIf(askedAt[node] < max(resetAt, changedAt[node]))
		feasible = feasible<<1 | 1&allIf(rejections[node].verdict == plugins.Fits)
	}
	sum.feasible = feasible
	// The best score is found when it is next needed.
	sum.top = 0
	sum.best = math.MaxInt64
	return stale
}
