package pqueue

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestQueuePopsInSortedOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q Queue[Key]
		var sorted []Key
		pop := func() {
			least := q.First().Key
			if item := q.Pop(); least != sorted[0] || item != sorted[0] {
				t.Fatalf("Min is %v and Pop is %v, want %v", least, item, sorted[0])
			}
			sorted = sorted[1:]
		}
		// A negative step pops.
		for _, step := range rapid.SliceOfN(rapid.IntRange(-20, 200), 100, 400).Draw(t, "steps") {
			if step >= 0 {
				key := Key{uint64(step / 5), uint64(step % 5)}
				q.Push(key, key)
				sorted = append(sorted, key)
				slices.SortFunc(sorted, func(a, b Key) int { return cmp.Or(cmp.Compare(a.Major, b.Major), cmp.Compare(a.Minor, b.Minor)) })
			} else if len(sorted) > 0 {
				pop()
			}
			if q.Len() != len(sorted) {
				t.Fatalf("Len is %d, want %d", q.Len(), len(sorted))
			}
		}
		for len(sorted) > 0 {
			pop()
		}
	})
}

func TestRingKeepsItsOrderAsItWrapsAndGrows(t *testing.T) {
	var r Ring[int]
	for i := range 100 {
		r.Push(2 * i)
		r.Push(2*i + 1)
		if got := r.Pop(); got != i || r.Len() != i+1 || *r.At(i) != 2*i+1 {
			t.Fatalf("round %d popped %d, and left %d items that end with %d", i, got, r.Len(), *r.At(r.Len() - 1))
		}
	}
}

// Lengths that the test above never reaches, growing and then draining, with keys before and after the horizon.
func TestALongQueuePopsInSortedOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var q Queue[uint64]
	var sorted []uint64
	for step := 0; step < 60_000 || len(sorted) > 0; step++ {
		if step < 60_000 && random.IntN(3) > step/40_000 || len(sorted) == 0 {
			key := uint64(step) + random.Uint64N(1<<random.IntN(20))
			i, _ := slices.BinarySearch(sorted, key)
			sorted = slices.Insert(sorted, i, key)
			q.Push(Key{Major: key}, key)
			continue
		}
		if got := q.Pop(); got != sorted[0] || q.Len() != len(sorted)-1 {
			t.Fatalf("step %d popped %d and left %d, want %d and %d", step, got, q.Len(), sorted[0], len(sorted)-1)
		}
		sorted = sorted[1:]
	}
}
