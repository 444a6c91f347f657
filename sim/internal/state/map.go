package state

// Map holds a V for objects of a Table, as a Column does, but also for one whose slot has been
// reused: a watcher may hear of the new object first. That is rare, so a lookup seldom needs a hash.
// The zero Map is empty.
type Map[T, V any] struct {
	column     Column[T, V]
	latecomers map[Ref[T]]*V
}

// Get returns an object's value, or nil if it has none.
func (m *Map[T, V]) Get(ref Ref[T]) *V {
	if value := m.column.Get(ref); value != nil || len(m.latecomers) == 0 {
		return value
	}
	return m.latecomers[ref]
}

// Ensure returns an object's value, which is zero if it had none.
func (m *Map[T, V]) Ensure(ref Ref[T]) *V {
	if value := m.Get(ref); value != nil {
		return value
	}
	if at := m.column.cell(ref); at == nil || at.generation == 0 {
		return m.column.Reset(ref)
	}
	if m.latecomers == nil {
		m.latecomers = map[Ref[T]]*V{}
	}
	m.latecomers[ref] = new(V)
	return m.latecomers[ref]
}

// Drop forgets an object's value. The next object in its slot may overwrite it, so keep no pointer to it.
func (m *Map[T, V]) Drop(ref Ref[T]) {
	m.column.Drop(ref)
	delete(m.latecomers, ref)
}
