package plan

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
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

// response stands for the runs of a step: the value of each condition's metric, and the cost.
type response func(step int64) (values []float64, cost float64)

// searchRange searches a key from 0 to high. It returns the best point, and all the steps that it tried.
func searchRange(t *testing.T, key string, high int64, goal []string, respond response) (best *Point, order []int64) {
	t.Helper()
	a := axis{span: span{key: key, high: high}}
	_, anyCost := respond(0)
	minimizes := !math.IsNaN(anyCost)
	var tried []*Point
	for steps := a.next(nil, minimizes); len(steps) > 0; steps = a.next(tried, minimizes) {
		for _, step := range steps {
			values, cost := respond(step)
			var standings []standing
			for i, text := range goal {
				want, err := scenario.ParseExpectation(text)
				if err != nil {
					t.Fatal(err)
				}
				standings = append(standings, standingOf(want, record.Number(values[i])))
			}
			p := withRuns(&Point{step: step}, !slices.ContainsFunc(standings, func(s standing) bool { return s.miss != holds }), cost)
			p.Telling.standings = standings
			tried = append(tried, p)
		}
		slices.SortFunc(tried, byStep)
		order = append(order, steps...)
	}
	if different := len(slices.Compact(slices.Sorted(slices.Values(order)))); different != len(order) {
		t.Fatalf("a step is tried twice in %v", order)
	}
	return slices.MinFunc(tried, byMerit), order
}

// plain gives each of two conditions the step itself, and has no cost.
func plain(step int64) ([]float64, float64) {
	return []float64{float64(step), float64(step)}, math.NaN()
}

func TestTheSearchStartsFromTheCheapEnd(t *testing.T) {
	// A queue grows fast below 33, and a pod takes a second on an idle cluster.
	queue := func(step int64) ([]float64, float64) { return []float64{1 + 10*float64(max(0, 33-step))}, math.NaN() }
	for _, c := range []struct {
		name, key, goal string
		respond         response
		want            []int64
	}{
		{"capacity", "nodes.n.count", "x < 5", queue, []int64{1000, 500, 250, 125, 62, 31, 46, 38, 34, 32, 33, 35}},
		{"a goal below the floor", "nodes.n.count", "x < 0.5", queue, []int64{1000, 500, 250, 125, 62, 31, 46, 93, 38, 54, 34, 42}},
		{"load", "workloads.w.count", "x >= 6", plain, []int64{0, 1, 2, 4, 8, 6, 5, 7}},
	} {
		_, order := searchRange(t, c.key, 1000, []string{c.goal}, c.respond)
		if diff := cmp.Diff(c.want, order); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestARisingMetricTakesNoMoreRunsThanNone(t *testing.T) {
	// Halving puts the answer between 20 and 40. Bisection finds 23, and two on each side are checked.
	want := []int64{80, 40, 20, 30, 25, 22, 23, 21, 24}
	for _, slope := range []float64{math.NaN(), 0, 1} {
		best, order := searchRange(t, "k", 80, []string{"x >= 23"}, func(step int64) ([]float64, float64) {
			return []float64{float64(step)}, slope * float64(step)
		})
		if diff := cmp.Diff(want, order); best.step != 23 || diff != "" {
			t.Errorf("with a slope of %v the best is %d, after (-want +got):\n%s", slope, best.step, diff)
		}
	}
}

func TestTheSearchFindsAnyWindowBetweenAGoalAndABudget(t *testing.T) {
	const high, mostTried = 200, 22
	for _, key := range []string{"nodes.n.count", "workloads.w.count"} {
		for from := range int64(high + 1) {
			for name, goal := range map[string][]string{
				"one value": {fmt.Sprint("x >= ", from), fmt.Sprint("y <= ", from)},
				"some":      {fmt.Sprint("y <= ", from+7), fmt.Sprint("x >= ", from)},
				"equality":  {fmt.Sprint("x == ", from)},
				"none":      {fmt.Sprint("x >= ", from), fmt.Sprint("y < ", from)},
			} {
				best, order := searchRange(t, key, high, goal, plain)
				if best.Meets() != (name != "none") || best.Meets() && best.step != from || len(order) > mostTried {
					t.Fatalf("for %s and %q the best is %d (met: %v), after %v", key, goal, best.step, best.Meets(), order)
				}
			}
		}
	}
}

func TestTheSearchFindsABudgetThatHoldsOnlyInADip(t *testing.T) {
	for dip := int64(3); dip < 375; dip++ { // A dip in the last sixteenth looks like a fall to the end.
		best, order := searchRange(t, "nodes.n.count", 400, []string{"bill < 100.5"}, func(step int64) ([]float64, float64) {
			return []float64{100 + float64(max(step-dip, dip-step))}, math.NaN()
		})
		if best.step != dip || !best.Meets() {
			t.Fatalf("with a dip at %d the best is %d, after %v", dip, best.step, order)
		}
	}
}

func TestTheSearchFindsAnyOneDip(t *testing.T) {
	const high, mostTried = 100, 27
	for enough := int64(0); enough <= high; enough += 3 {
		key := []string{"nodes.n.count", "workloads.w.count"}[enough%2]
		for dip := range int64(high + 1) {
			// One side is steeper, so that the best sample need not be the one nearest to the dip.
			best, order := searchRange(t, key, high, []string{fmt.Sprint("x >= ", enough)}, func(step int64) ([]float64, float64) {
				return []float64{float64(step)}, float64(max(step-dip, 7*(dip-step)))
			})
			if best.step != max(enough, dip) || len(order) > mostTried {
				t.Fatalf("with %d enough and a dip at %d, the best is %d, after %v", enough, dip, best.step, order)
			}
		}
	}
}
