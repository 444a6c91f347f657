package pqueue

import (
	"math/bits"
	"slices"
)

// Tiers yields the entry with the least key first, whatever the order in which they come. The zero Tiers is empty.
//
// A large heap misses the processor's cache at most levels, and guesses wrong at all of them. So most entries lie
// unsorted, until one pass takes out the first eighth or so, and sorts those.
type Tiers[T any] struct {
	// sorted has the least key last. With near, it has every key up to horizon, and they are empty only if far is.
	sorted  []Entry[T]
	near    heap[T]
	far     []Entry[T]
	horizon Key
	size    int
	// crowded is the length of near at which all entries are divided anew.
	crowded int

	taken  []Entry[T] // a buffer
	counts []int32    // a buffer
}

// fewEntries is how many are left to the heap alone.
const fewEntries = 256

// Len returns the number of entries.
func (t *Tiers[T]) Len() int { return t.size }

// Push adds an entry.
func (t *Tiers[T]) Push(e Entry[T]) {
	t.size++
	if len(t.far) > 0 && t.horizon.Before(e.Key) {
		t.far = append(t.far, e)
		return
	}
	t.near.push(e)
	if len(t.near) > max(fewEntries, t.crowded) {
		t.far = append(append(t.far, t.near...), t.sorted...)
		t.near = t.near[:0]
		t.refill()
	}
}

func (t *Tiers[T]) isSortedNext() bool {
	return len(t.near) == 0 || len(t.sorted) > 0 && t.sorted[len(t.sorted)-1].Key.Before(t.near[0].Key)
}

// First returns the entry with the least key, until the next change. There must be one.
func (t *Tiers[T]) First() *Entry[T] {
	if t.isSortedNext() {
		return &t.sorted[len(t.sorted)-1]
	}
	return &t.near[0]
}

// DropFirst removes that entry.
func (t *Tiers[T]) DropFirst() {
	t.size--
	if t.isSortedNext() {
		t.sorted = t.sorted[:len(t.sorted)-1]
	} else {
		t.near.dropFirst()
	}
	if t.size > 0 && t.size == len(t.far) {
		t.refill()
	}
}

// refill takes the horizon from a sample, which is good enough and far cheaper than finding the true rank.
func (t *Tiers[T]) refill() {
	const samples, share = 64, 8
	var sample [samples]Key
	far := t.far
	for i := range sample {
		sample[i] = far[i*len(far)/samples].Key
	}
	slices.SortFunc(sample[:], Key.compare)
	t.horizon = sample[samples/share]
	if len(far) <= fewEntries {
		t.horizon = Key{^uint64(0), ^uint64(0)}
	}
	t.taken = t.taken[:0]
	for i := len(far) - 1; i >= 0; i-- {
		if !t.horizon.Before(far[i].Key) {
			t.taken = append(t.taken, far[i])
			far[i] = far[len(far)-1]
			far = far[:len(far)-1]
		}
	}
	t.far = far
	t.crowded = t.size / share
	t.sortTaken()
}

// sortTaken deals the entries into about as many buckets by their Major, which leaves few to compare.
func (t *Tiers[T]) sortTaken() {
	taken := t.taken
	least, most := taken[0].Key.Major, uint64(0)
	for i := range taken {
		least = min(least, taken[i].Key.Major)
		most = max(most, taken[i].Key.Major)
	}
	shift := uint(max(0, bits.Len64(most-least)-bits.Len(uint(len(taken)))))
	buckets := int((most-least)>>shift) + 1
	t.counts = slices.Grow(t.counts[:0], buckets)[:buckets]
	next := t.counts
	clear(next)
	for i := range taken {
		next[(most-taken[i].Key.Major)>>shift]++
	}
	start := int32(0)
	for bucket, count := range next {
		next[bucket] = start
		start += count
	}
	t.sorted = slices.Grow(t.sorted[:0], len(taken))[:len(taken)]
	for i := range taken {
		place := &next[(most-taken[i].Key.Major)>>shift]
		t.sorted[*place] = taken[i]
		*place++
	}
	start = 0
	for _, end := range next {
		if end-start > 1 {
			slices.SortFunc(t.sorted[start:end], func(a, b Entry[T]) int { return b.Key.compare(a.Key) })
		}
		start = end
	}
}
