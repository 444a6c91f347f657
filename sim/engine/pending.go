package engine

import "github.com/ksim/ksim/sim/internal/pqueue"

// pendingSet numbers an action's events from 1, and knows which are pending. It keeps a bit for
// each event since the oldest pending one, where a map would cost a hash for each event.
type pendingSet struct {
	last    uint64 // the latest number given out
	dropped uint64 // how many words came before the first of words. Nothing in them is pending.
	// words has 64 events a word. The bits of numbers that are not given out yet are set already.
	words pqueue.Ring[uint64]
}

func (s *pendingSet) add() (number uint64) {
	if s.last%64 == 0 {
		s.addWord()
	}
	s.last++
	return s.last
}

func (s *pendingSet) addWord() {
	for s.words.Len() > 0 && *s.words.At(0) == 0 {
		s.words.Pop()
		s.dropped++
	}
	s.words.Push(^uint64(0))
}

func (s *pendingSet) locate(number uint64) (word, bit uint64) {
	return (number-1)/64 - s.dropped, 1 << ((number - 1) % 64)
}

func (s *pendingSet) remove(number uint64) {
	word, bit := s.locate(number)
	*s.words.At(int(word)) &^= bit
}

// has is false for 0 and for dropped numbers, since the index of their word wraps round to beyond the last.
func (s *pendingSet) has(number uint64) bool {
	word, bit := s.locate(number)
	return word < uint64(s.words.Len()) && *s.words.At(int(word))&bit != 0
}
