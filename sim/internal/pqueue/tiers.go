package pqueue

import "slices"

// tiers is a heap that stays small enough for the processor's cache. A large one would
// miss it at most levels. So only the first sixteenth or so of the items are kept in the
// heap, and the rest lie unsorted until one pass over them refills it.
type tiers[T any] struct {
	// near is a heap, with every key up to horizon. It is empty only if far is.
	near, far []entry[T]
	horizon   Key
	// crowded is the length at which near is split again.
	crowded int
}

const (
	// fanOut of four halves the heap's depth.
	fanOut = 4
	// fewItems is how many fit in the heap alone, with no second tier.
	fewItems = 1024
)

func (t *tiers[T]) push(e entry[T]) {
	if len(t.far) > 0 && t.horizon.Before(e.key) {
		t.far = append(t.far, e)
		return
	}
	t.pushNear(e)
	if len(t.near) > max(fewItems, t.crowded) {
		t.far = append(t.far, t.near...)
		t.near = t.near[:0]
		t.refill()
	}
}

func (t *tiers[T]) pushNear(e entry[T]) {
	i := len(t.near)
	t.near = append(t.near, e)
	heap := t.near
	for i > 0 {
		parent := (i - 1) / fanOut
		if !e.key.Before(heap[parent].key) {
			break
		}
		heap[i] = heap[parent]
		i = parent
	}
	t.near[i] = e
}

func (t *tiers[T]) pop() T {
	top := t.near[0].item
	// The last entry leaves its place, and sinks from the root to where it belongs.
	n := len(t.near) - 1
	moved := t.near[n]
	heap := t.near[:n]
	i := 0
	for first := 1; first < n; first = i*fanOut + 1 {
		least := first
		for child := first + 1; child < min(first+fanOut, n); child++ {
			if heap[child].key.Before(heap[least].key) {
				least = child
			}
		}
		if !heap[least].key.Before(moved.key) {
			break
		}
		heap[i] = heap[least]
		i = least
	}
	t.near[i] = moved
	t.near = heap
	if n == 0 && len(t.far) > 0 {
		t.refill()
	}
	return top
}

// refill moves the first sixteenth or so of the far items into the heap. It takes the horizon
// from a sample, which is good enough and far cheaper than finding the true rank.
func (t *tiers[T]) refill() {
	const samples, share = 128, 16
	var sample [samples]Key
	for i := range sample {
		sample[i] = t.far[i*len(t.far)/samples].key
	}
	slices.SortFunc(sample[:], Key.compare)
	t.horizon = sample[samples/share]
	if len(t.far) <= fewItems {
		t.horizon = Key{^uint64(0), ^uint64(0)}
	}
	far := t.far
	for i := len(far) - 1; i >= 0; i-- {
		if !t.horizon.Before(far[i].key) {
			t.pushNear(far[i])
			far[i] = far[len(far)-1]
			far = far[:len(far)-1]
		}
	}
	t.far = far
	t.crowded = 2 * max(len(t.near), len(far)/share)
}

func (k Key) compare(other Key) int {
	switch {
	case k.Before(other):
		return -1
	case other.Before(k):
		return 1
	}
	return 0
}
