// Package pqueue has the queues of the simulation's hot path. They are typed and
// compare keys inline, where container/heap would box each item and make an
// interface call for each comparison.
package pqueue

// Key orders items: by Major, then by Minor.
type Key struct{ Major, Minor uint64 }

// Before reports whether k comes first.
func (k Key) Before(other Key) bool {
	return k.Major < other.Major || k.Major == other.Major && k.Minor < other.Minor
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

// Entry is an item with its key.
type Entry[T any] struct {
	Key  Key
	Item T
}

// Queue yields the item with the least key first. The zero Queue is empty.
//
// Most items arrive already in order. Those go to a plain ring, and only the rest pay for being sorted.
type Queue[T any] struct {
	ordered Ring[Entry[T]]
	rest    Tiers[T]
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.ordered.size + q.rest.size }

// Push adds an item.
func (q *Queue[T]) Push(key Key, item T) {
	if n := q.ordered.size; n == 0 || !key.Before(q.ordered.At(n-1).Key) {
		q.ordered.Push(Entry[T]{key, item})
	} else {
		q.rest.Push(Entry[T]{key, item})
	}
}

func (q *Queue[T]) isRingNext() bool {
	return q.rest.size == 0 || q.ordered.size > 0 && q.ordered.At(0).Key.Before(q.rest.First().Key)
}

// First returns the entry with the least key, until the queue next changes. The queue must not be empty.
func (q *Queue[T]) First() *Entry[T] {
	if q.isRingNext() {
		return q.ordered.At(0)
	}
	return q.rest.First()
}

// Pop removes the item with the least key. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	if q.isRingNext() {
		return q.ordered.Advance().Item
	}
	item := q.rest.First().Item
	q.rest.DropFirst()
	return item
}
