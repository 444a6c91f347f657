package engine

import "github.com/ksim/ksim/sim/internal/pqueue"

// roll numbers an action's events from 1, and knows which are pending. It keeps a
// bit for each since the oldest that is, where a set would cost a hash for each event.
type roll struct {
	last    uint64
	dropped uint64 // the words before the first, in which nothing is pending
	words   pqueue.Ring[uint64]
}

func (r *roll) add() (number uint64) {
	if r.last%64 == 0 {
		for r.words.Len() > 0 && *r.words.At(0) == 0 {
			r.words.Pop()
			r.dropped++
		}
		r.words.Push(^uint64(0))
	}
	r.last++
	return r.last
}

func (r *roll) remove(number uint64) {
	*r.words.At(int((number-1)/64 - r.dropped)) &^= 1 << ((number - 1) % 64)
}

// has is false for 0 and for dropped numbers, whose word wraps round to beyond the last.
func (r *roll) has(number uint64) bool {
	word := (number-1)/64 - r.dropped
	return word < uint64(r.words.Len()) && *r.words.At(int(word))&(1<<((number-1)%64)) != 0
}
