package cycle

import "slices"

// ranked is an item that knows its order, and keeps its own index in a heap.
type ranked[T any] interface {
	before(T) bool
	movedTo(index int)
}

// ranking is a container/heap.Interface.
type ranking[T ranked[T]] []T

func (r ranking[T]) Len() int           { return len(r) }
func (r ranking[T]) Less(i, j int) bool { return r[i].before(r[j]) }

func (r ranking[T]) Swap(i, j int) {
	r[i], r[j] = r[j], r[i]
	r[i].movedTo(i)
	r[j].movedTo(j)
}

func (r *ranking[T]) Push(item any) {
	item.(T).movedTo(len(*r))
	*r = append(*r, item.(T))
}

// Pop returns nothing, since every caller has the item already.
func (r *ranking[T]) Pop() any {
	*r = slices.Delete(*r, len(*r)-1, len(*r))
	return nil
}

func (w *Workload) before(other *Workload) bool { return byPriorityThenAge(w, other) < 0 }
func (w *Workload) movedTo(index int)           { w.place = index }

func (s *shape) before(other *shape) bool { return s.waiting[0].before(other.waiting[0]) }
func (s *shape) movedTo(index int)        { s.place = index }
