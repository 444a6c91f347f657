package workload

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ksim/ksim/sim/scenario"
)

// EventsInOrder yields a scenario's events in the order in which they happen, each with its index in the file.
func EventsInOrder(sc *scenario.Scenario) iter.Seq2[int, *scenario.Event] {
	order := make([]int, len(sc.Events))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sc.Events[a].At, sc.Events[b].At) })
	return func(yield func(int, *scenario.Event) bool) {
		for _, i := range order {
			if !yield(i, &sc.Events[i]) {
				return
			}
		}
	}
}
