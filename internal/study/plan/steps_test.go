package plan

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/sim/record"
)

// withRuns gives a point a run for each cost. NaN stands for a null.
func withRuns(p *Point, met bool, costs ...float64) *Point {
	for _, cost := range costs {
		metric := record.Metric{Name: "cost"}
		if !math.IsNaN(cost) {
			metric.Value = record.Number(cost)
		}
		p.runs = append(p.runs, Run{Met: met, Metrics: record.Metrics{metric}})
	}
	p.sumUp("cost")
	return p
}

// searchRange searches from 0 to high, where the goal is met from enough on.
// It returns the best step, and all that it tried.
func searchRange(high, enough int64, descends bool, cost func(step int64) float64) (best int64, order []int64) {
	a := axis{span: span{high: high}}
	var tried []*Point
	for steps := a.next(nil, descends); len(steps) > 0; steps = a.next(tried, descends) {
		for _, step := range steps {
			tried = append(tried, withRuns(&Point{step: step}, step >= enough, cost(step)))
		}
		slices.SortFunc(tried, byStep)
		order = append(order, steps...)
	}
	return slices.MinFunc(tried, byMerit).step, order
}

func TestARisingMetricTakesNoMoreRunsThanNone(t *testing.T) {
	// Nine samples put the answer between 20 and 30. Bisection finds 23, and two on each side are checked.
	want := []int64{0, 10, 20, 30, 40, 50, 60, 70, 80, 25, 22, 23, 21, 24}
	for name, cost := range map[string]func(int64) float64{
		"none":   func(int64) float64 { return math.NaN() },
		"flat":   func(int64) float64 { return 1 },
		"rising": func(step int64) float64 { return float64(step) },
	} {
		best, order := searchRange(80, 23, false, cost)
		if diff := cmp.Diff(want, order); best != 23 || diff != "" {
			t.Errorf("%s: the best is %d, after (-want +got):\n%s", name, best, diff)
		}
	}
}

func TestADescentStopsAtTheFirstMissBelowAValueThatMeets(t *testing.T) {
	for enough, want := range map[int64][]int64{
		53: {80, 70, 60, 50, 55, 52, 53, 51, 54},
		0:  {80, 70, 60, 50, 40, 30, 20, 10, 0, 1, 2},
		99: {80, 70, 60, 50, 40, 30, 20, 10, 0},
	} {
		_, order := searchRange(80, enough, true, func(step int64) float64 { return float64(step) })
		if diff := cmp.Diff(want, order); diff != "" {
			t.Errorf("with %d enough (-want +got):\n%s", enough, diff)
		}
	}
}

func TestTheSearchFindsAnyOneDip(t *testing.T) {
	const (
		high = 100
		// That is nine samples, two searches of about seven values, and the neighbours of both.
		mostTried = 27
	)
	for enough := int64(0); enough <= high; enough += 3 {
		for dip := range int64(high + 1) {
			// One side is steeper, so that the best sample need not be the one nearest to the dip.
			cost := func(step int64) float64 { return float64(max(step-dip, 7*(dip-step))) }
			best, order := searchRange(high, enough, enough%2 == 0, cost)
			different := len(slices.Compact(slices.Sorted(slices.Values(order))))
			if best != max(enough, dip) || different != len(order) || len(order) > mostTried {
				t.Fatalf("with %d enough and a dip at %d, the best is %d, after %v", enough, dip, best, order)
			}
		}
	}
}
