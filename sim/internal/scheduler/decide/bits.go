package decide

import (
	"math/bits"

	"github.com/ksim/ksim/sim/cluster"
)

// span is some of the nodes of one block of the search order, a bit a node.
type span struct {
	block int
	nodes uint64
}

const allBits = ^uint64(0)

// firstOf returns the node that the lowest set bit stands for.
func firstOf(nodes *blockNodes, set uint64) cluster.NodeID {
	return nodes[bits.TrailingZeros64(set)%blockSize]
}

// lowestBit returns a word with only the lowest of its set bits.
func lowestBit(word uint64) uint64 { return word & -word }

// lowBits returns a word with its n lowest bits set.
func lowBits(n int) uint64 { return 1<<min(n, blockSize) - 1 }

// nthBit returns the index of the set bit that has n set bits below it.
func nthBit(word uint64, n int) (index int) {
	for width := uint(blockSize / 2); width > 2; width /= 2 {
		below := bits.OnesCount64(word & (1<<(width%blockSize) - 1))
		passed := allIf(below <= n)
		n -= below & int(passed)
		index += int(uint64(width) & passed)
		word >>= uint64(width) & passed % blockSize
	}
	for range n {
		word &= word - 1
	}
	return index + bits.TrailingZeros64(word)
}

// allIf returns a mask of all ones or all zeros. It compiles to no branch, which
// matters where the processor could not guess the outcome, as from node to node.
func allIf(holds bool) uint64 {
	one := uint64(0)
	if holds {
		one = 1
	}
	return -one
}
