package topology

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCountsAgreeWithAnArrayAsAListAndAfter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 400).Draw(t, "size")
		counts, want, zeros := NewCounts(size), make([]int32, size), make([]int32, size)
		for _, index := range rapid.SliceOfN(rapid.Int32Range(0, int32(size-1)), 30, 80).Draw(t, "indexes") {
			delta := int32(1)
			if want[index] > 0 && rapid.Bool().Draw(t, "remove") {
				delta = -1
			}
			counts.Add(index, delta)
			want[index] += delta
			occupied := map[int32]int32{}
			for i, pods := range want {
				if pods != 0 {
					occupied[int32(i)] = pods
				}
			}
			if !slices.Equal(counts.Dense(zeros), want) || !maps.Equal(maps.Collect(counts.All()), occupied) || int(counts.Occupied()) != len(occupied) {
				t.Fatalf("got %+v, want %v", counts, occupied)
			}
			counts.Release(zeros)
			if slices.Max(zeros) != 0 {
				t.Fatalf("the zeros came back as %v", zeros)
			}
		}
	})
}
