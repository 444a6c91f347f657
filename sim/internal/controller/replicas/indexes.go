package replicas

import (
	"iter"
	"math/bits"
	"slices"
)

// Indexes is a set of ordinals or nodes, which finds its least and greatest members quickly. The zero value is empty.
type Indexes struct {
	// words has a bit for each index, and summary a bit for each word that is not zero.
	words, summary []uint64
	count          int
}

// None is what a search of Indexes returns if it finds nothing.
const None = -1

// Len counts the members.
func (s *Indexes) Len() int { return s.count }

// Has reports whether i is a member.
func (s *Indexes) Has(i int) bool { return i/64 < len(s.words) && s.words[i/64]&(1<<(i%64)) != 0 }

// Put adds i or takes it out.
func (s *Indexes) Put(i int, member bool) {
	if s.Has(i) == member {
		return
	}
	word := i / 64
	for word >= len(s.words) {
		s.words = append(s.words, make([]uint64, 64)...)
		s.summary = append(s.summary, 0)
	}
	s.words[word] ^= 1 << (i % 64)
	if s.words[word] == 0 {
		s.summary[word/64] &^= 1 << (word % 64)
	} else {
		s.summary[word/64] |= 1 << (word % 64)
	}
	if member {
		s.count++
	} else {
		s.count--
	}
}

// Min returns the least member.
func (s *Indexes) Min() int {
	for i := range s.All() {
		return i
	}
	return None
}

// Max returns the greatest member.
func (s *Indexes) Max() int {
	for group, used := range slices.Backward(s.summary) {
		if used != 0 {
			word := group*64 + bits.Len64(used) - 1
			return word*64 + bits.Len64(s.words[word]) - 1
		}
	}
	return None
}

// All yields the members from the least. The caller may take out the one that it has just been given.
func (s *Indexes) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for group, used := range s.summary {
			for ; used != 0; used &= used - 1 {
				word := group*64 + bits.TrailingZeros64(used)
				for members := s.words[word]; members != 0; members &= members - 1 {
					if !yield(word*64 + bits.TrailingZeros64(members)) {
						return
					}
				}
			}
		}
	}
}
