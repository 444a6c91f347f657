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

type entry[T any] struct {
	key  Key
	item T
}

// Queue yields the item with the least key first. The zero Queue is empty.
//
// Most events follow a fixed delay and so arrive already in order. Those go to a
// plain ring, and only the rest pay for a heap.
type Queue[T any] struct {
	ordered Ring[entry[T]]
	rest    tiers[T]
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.ordered.size + len(q.rest.near) + len(q.rest.far) }

// Push adds an item.
func (q *Queue[T]) Push(key Key, item T) {
	if n := q.ordered.size; n == 0 || !key.Before(q.ordered.At(n-1).key) {
		e := q.ordered.extend()
		e.key, e.item = key, item
	} else {
		q.rest.push(entry[T]{key, item})
	}
}

func (q *Queue[T]) ringIsNext() bool {
	return len(q.rest.near) == 0 || q.ordered.size > 0 && q.ordered.At(0).key.Before(q.rest.near[0].key)
}

// First returns the least key, and its item until the queue next changes. The queue must not be empty.
func (q *Queue[T]) First() (Key, *T) {
	if q.ringIsNext() {
		e := q.ordered.At(0)
		return e.key, &e.item
	}
	return q.rest.near[0].key, &q.rest.near[0].item
}

// Min returns the least key. The queue must not be empty.
func (q *Queue[T]) Min() Key {
	key, _ := q.First()
	return key
}

// Pop removes the item with the least key. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	if q.ringIsNext() {
		return q.ordered.advance().item
	}
	return q.rest.pop()
}
