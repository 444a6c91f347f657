package state

import "iter"

// Ref points at an object in a Table. Slots are reused, so a Ref also carries the
// slot's generation: one that outlives its object finds nothing. The zero Ref is none.
type Ref[T any] struct {
	slot       int32
	generation uint32
}

// IsSet reports whether r is not the zero Ref.
func (r Ref[T]) IsSet() bool { return r.generation != 0 }

// Table stores objects in reusable slots, so that memory follows those alive.
// The zero Table is empty.
type Table[T any] struct {
	rows    Column[T, T]
	slots   int32
	free    []Ref[T]
	Columns Columns[T]
}

// Add stores a zero object.
func (t *Table[T]) Add() (Ref[T], *T) {
	ref := Ref[T]{slot: t.slots}
	if n := len(t.free); n > 0 {
		ref, t.free = t.free[n-1], t.free[:n-1]
	} else {
		t.slots++
	}
	ref.generation++
	return ref, t.rows.Reset(ref)
}

// Get returns an object, or nil if it has been removed.
func (t *Table[T]) Get(ref Ref[T]) *T { return t.rows.Get(ref) }

// Remove frees an object's slot.
func (t *Table[T]) Remove(ref Ref[T]) {
	t.rows.Drop(ref)
	t.free = append(t.free, ref)
}

// All yields the objects, in the order of their slots.
func (t *Table[T]) All() iter.Seq2[Ref[T], *T] { return t.rows.All() }

// Select lists the objects that match, so that the caller may add and remove others while it goes through them.
func (t *Table[T]) Select(matches func(*T) bool) []Ref[T] {
	var refs []Ref[T]
	for ref, object := range t.All() {
		if matches(object) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Column holds a V for objects of a Table: an actor's own notes on them. The
// zero Column is empty.
type Column[T, V any] struct {
	// Chunks never move, so pointers stay valid and growth copies nothing. They are slices
	// because the nil check on a pointer to an array would read its start, and miss the cache.
	chunks [][]cell[V]
}

const chunkSize = 512

type cell[V any] struct {
	generation uint32
	value      V
}

// Reset stores a zero V for an object.
func (c *Column[T, V]) Reset(ref Ref[T]) *V {
	slot := uint(ref.slot)
	for slot/chunkSize >= uint(len(c.chunks)) {
		c.chunks = append(c.chunks, make([]cell[V], chunkSize))
	}
	at := &c.chunks[slot/chunkSize][slot%chunkSize]
	*at = cell[V]{generation: ref.generation}
	return &at.value
}

// cell returns nil for a slot that has never been used.
func (c *Column[T, V]) cell(ref Ref[T]) *cell[V] {
	if slot := uint(ref.slot); slot/chunkSize < uint(len(c.chunks)) {
		return &c.chunks[slot/chunkSize][slot%chunkSize]
	}
	return nil
}

// Get returns an object's value, or nil if it has none. It does without cell, so that it can be inlined.
func (c *Column[T, V]) Get(ref Ref[T]) *V {
	if slot := uint(ref.slot); slot/chunkSize < uint(len(c.chunks)) && ref.generation != 0 {
		if at := &c.chunks[slot/chunkSize][slot%chunkSize]; at.generation == ref.generation {
			return &at.value
		}
	}
	return nil
}

// Drop forgets an object's value.
func (c *Column[T, V]) Drop(ref Ref[T]) {
	if c.Get(ref) != nil {
		c.chunks[ref.slot/chunkSize][ref.slot%chunkSize].generation = 0
	}
}

// All yields the values, in the order of their slots.
func (c *Column[T, V]) All() iter.Seq2[Ref[T], *V] {
	return func(yield func(Ref[T], *V) bool) {
		for slot := range int32(len(c.chunks) * chunkSize) {
			at := &c.chunks[slot/chunkSize][slot%chunkSize]
			if at.generation != 0 && !yield(Ref[T]{slot, at.generation}, &at.value) {
				return
			}
		}
	}
}
