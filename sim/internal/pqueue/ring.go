package pqueue

// Ring is a first-in, first-out queue that reuses its storage. The zero Ring is empty.
type Ring[T any] struct {
	items      []T // the length is a power of two
	head, size int
}

// Len returns the number of items.
func (r *Ring[T]) Len() int { return r.size }

// At returns the i-th item from the front.
func (r *Ring[T]) At(i int) *T { return &r.items[(r.head+i)&(len(r.items)-1)] }

// Push adds an item at the back.
func (r *Ring[T]) Push(item T) {
	if r.IsFull() {
		r.Grow()
	}
	*r.Extend() = item
}

// IsFull, Grow and Extend are the steps of Push, for callers that are hot. Unlike it, the first and last are inlined.

// IsFull reports whether Grow must come before Extend.
func (r *Ring[T]) IsFull() bool { return r.size == len(r.items) }

// Extend adds a place at the back, for the caller to fill.
func (r *Ring[T]) Extend() *T {
	r.size++
	return &r.items[(r.head+r.size-1)&(len(r.items)-1)]
}

// Pop removes the item at the front. The ring must not be empty.
func (r *Ring[T]) Pop() T { return *r.Advance() }

// Advance removes the front item, and returns its place, which holds it until the next Push.
func (r *Ring[T]) Advance() *T {
	item := &r.items[r.head]
	r.head = (r.head + 1) & (len(r.items) - 1)
	r.size--
	return item
}

// Grow doubles the room of a ring that is full.
func (r *Ring[T]) Grow() {
	items := make([]T, max(4, 2*len(r.items)))
	n := copy(items, r.items[r.head:])
	copy(items[n:], r.items[:r.head])
	r.items = items
	r.head = 0
}
