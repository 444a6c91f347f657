//go:build property

package experiment

import (
	"runtime"
	"testing"
)

func TestMemoryDoesNotGrowWithTheRuns(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var heap []uint64
	err := prepare(t, onePod, "scheduler.qps=1,2", 100, nil).Run(t.Context(), func(round Round) error {
		if seed := round[0].Seed; seed == 10 || seed == 100 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, stats.HeapAlloc)
		}
		return nil
	})
	// The timelines alone of the 180 runs in between take over 25 MB.
	if err != nil || heap[1] > heap[0]+10<<20 {
		t.Errorf("got error %v, and heaps of %v bytes", err, heap)
	}
}
