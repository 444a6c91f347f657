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

// unbroken reports whether a word's set bits are all in one run. A loop over such nodes need not look for each bit.
func unbroken(word uint64) (first, count int, isRun bool) {
	return bits.TrailingZeros64(word), bits.OnesCount64(word), (word+lowestBit(word))&word == 0
}

// lowestBit returns a word with only the lowest of its set bits.
func lowestBit(word uint64) uint64 { return word & -word }

// lowBits returns a word with its n lowest bits set.
func lowBits(n int) uint64 { return 1<<min(n, blockSize) - 1 }

// nthBit returns the index of the set bit that has n set bits below it.
func nthBit(word uint64, n int) int {
	// Whole bytes are counted off first, which saves most rounds of the last loop.
	index := 0
	for count := bits.OnesCount8(uint8(word)); count <= n; count = bits.OnesCount8(uint8(word)) {
		n -= count
		index += 8
		word >>= 8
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
