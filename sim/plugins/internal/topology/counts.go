package topology

import (
	"iter"
	"slices"
)

// Counts is a number of pods for each node or domain. Thousands of Deployments each have
// theirs on a few nodes of thousands, so it starts as a list, and becomes an array only when that is long.
type Counts struct {
	size, occupied int32
	list           []counted // the counts that are not zero, while array is nil
	array          []int32
}

type counted struct{ index, pods int32 }

// NewCounts returns so many zeros.
func NewCounts(size int) Counts { return Counts{size: int32(size)} }

// Occupied returns how many of the counts are not zero.
func (c *Counts) Occupied() int32 { return c.occupied }

// Add changes one count.
func (c *Counts) Add(index, delta int32) {
	const longestList, arrayPerEntry = 256, 32
	if c.array == nil && len(c.list) >= min(longestList, int(c.size)/arrayPerEntry) {
		c.array = c.Dense(make([]int32, c.size))
		c.list = nil
	}
	if c.array != nil {
		c.array[index] += delta
		switch c.array[index] {
		case delta:
			c.occupied++
		case 0:
			c.occupied--
		}
		return
	}
	switch i := slices.IndexFunc(c.list, func(e counted) bool { return e.index == index }); {
	case i < 0:
		c.list = append(c.list, counted{index, delta})
	case c.list[i].pods+delta == 0:
		c.list = slices.Delete(c.list, i, i+1)
	default:
		c.list[i].pods += delta
	}
	c.occupied = int32(len(c.list))
}

// Dense returns the counts as an array. It may write them into zeros, which must be all zero, until Release.
func (c *Counts) Dense(zeros []int32) []int32 {
	if c.array != nil {
		return c.array
	}
	for _, e := range c.list {
		zeros[e.index] = e.pods
	}
	return zeros
}

// Release clears what Dense wrote into zeros.
func (c *Counts) Release(zeros []int32) {
	for _, e := range c.list {
		zeros[e.index] = 0
	}
}

// All yields each index whose count is not zero, with that count.
func (c *Counts) All() iter.Seq2[int32, int32] {
	return func(yield func(index, pods int32) bool) {
		for _, e := range c.list {
			if !yield(e.index, e.pods) {
				return
			}
		}
		for index, pods := range c.array {
			if pods != 0 && !yield(int32(index), pods) {
				return
			}
		}
	}
}
