package pqueue

// heap is a plain one, with the least key first.
type heap[T any] []Entry[T]

// fanOut of four halves the heap's depth.
const fanOut = 4

func (h *heap[T]) push(e Entry[T]) {
	*h = append(*h, e)
	entries := *h
	i := len(entries) - 1
	for i > 0 {
		parent := (i - 1) / fanOut
		if !e.Key.Before(entries[parent].Key) {
			break
		}
		entries[i] = entries[parent]
		i = parent
	}
	entries[i] = e
}

// dropFirst lets the last entry sink from the root to where it belongs.
func (h *heap[T]) dropFirst() {
	entries := *h
	n := len(entries) - 1
	*h = entries[:n]
	moved := entries[n]
	i := 0
	for first := 1; first < n; first = i*fanOut + 1 {
		least := first
		for child := first + 1; child < min(first+fanOut, n); child++ {
			if entries[child].Key.Before(entries[least].Key) {
				least = child
			}
		}
		if !entries[least].Key.Before(moved.Key) {
			break
		}
		entries[i] = entries[least]
		i = least
	}
	entries[i] = moved
}
