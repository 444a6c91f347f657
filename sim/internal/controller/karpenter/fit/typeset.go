package fit

import (
	"iter"
	"math/bits"
	"slices"
)

// typeSet is a set of a pool's types, a bit each. A whole catalogue takes a few dozen words.
type typeSet []uint64

func newTypeSet(types int) typeSet { return make(typeSet, (types+63)/64) }

func (s typeSet) add(i int)      { s[i/64] |= 1 << (i % 64) }
func (s typeSet) drop(i int)     { s[i/64] &^= 1 << (i % 64) }
func (s typeSet) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// keep drops the types that the other set lacks, and reports whether any is left.
func (s typeSet) keep(other typeSet) bool {
	var left uint64
	for i := range s {
		s[i] &= other[i]
		left |= s[i]
	}
	return left != 0
}

func (s typeSet) isEmpty() bool { return !s.overlaps(s) }

func (s typeSet) overlaps(other typeSet) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

func (s typeSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// ladder finds the types that have at least some amount of one thing.
type ladder struct {
	amounts []int64   // each that some type has, rising
	types   []typeSet // those with at least amounts[i], and last the empty set
}

func newLadder(amounts []int64) ladder {
	l := ladder{amounts: slices.Compact(slices.Sorted(slices.Values(amounts)))}
	for range len(l.amounts) + 1 {
		l.types = append(l.types, newTypeSet(len(amounts)))
	}
	for i, amount := range amounts {
		rung, _ := slices.BinarySearch(l.amounts, amount)
		l.types[rung].add(i)
	}
	for rung := len(l.amounts) - 1; rung >= 0; rung-- {
		for i, word := range l.types[rung+1] {
			l.types[rung][i] |= word
		}
	}
	return l
}

func (l *ladder) atLeast(amount int64) typeSet {
	rung, _ := slices.BinarySearch(l.amounts, amount)
	return l.types[rung]
}
