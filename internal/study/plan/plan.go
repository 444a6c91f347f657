// Package plan finds the smallest value of a key that meets a goal on every seed.
package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	// A range of up to exhaustive values is tried in full. A larger one is first sampled at survey values.
	exhaustive, survey = 12, 9
	// neighbours is how many values on each side of the answer are checked, since bisection assumes an order that may not hold.
	neighbours = 2
)

// Result is an answer, and the runs behind it.
type Result struct {
	// Format rises when the JSON changes in a way that breaks its readers.
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	Key      string `json:"key"`
	// Value is null if nothing that was tried meets the goal. It is a text if it has a unit.
	Value record.Value `json:"value"`
	Want  []string     `json:"want"`
	Seeds int          `json:"seeds"`
	// Monotonic is false if some value above the answer misses the goal.
	Monotonic bool `json:"monotonic"`
	// Runs is in order of value, and then of seed.
	Runs []Run `json:"runs"`
	// Warnings are those of the answer's runs, with the first seed that had any.
	Warnings []string `json:"warnings"`
	// Points sums the runs up by value.
	Points []Point `json:"-"`
}

// Run is one value on one seed, with the metrics that the goal names.
type Run struct {
	Value   record.Value   `json:"value"`
	Seed    int64          `json:"seed"`
	Met     bool           `json:"met"`
	Metrics record.Metrics `json:"metrics"`

	warnings []string
}

// Point is one value on all seeds.
type Point struct {
	Text string
	Met  int
	// Telling is the first run that missed the goal, or else the first of all.
	Telling Run
}

type search struct {
	Range
	bench *trial.Bench
	goal  []scenario.Expectation
	seeds int
	runs  map[int64][]Run
}

// Find searches a range. The goal is the bench's scenario's own `expect`.
func Find(ctx context.Context, bench *trial.Bench, r Range, seeds int) (*Result, error) {
	s := &search{Range: r, bench: bench, goal: bench.Base.Scenario.Expect, seeds: seeds, runs: map[int64][]Run{}}
	for _, end := range []int64{r.low, r.high} {
		in, err := bench.Prepare(s.sets(end, 0))
		if err == nil {
			_, err = sim.Validate(in)
		}
		if err != nil {
			return nil, err
		}
	}
	for next := s.next(); len(next) > 0; next = s.next() {
		if err := s.try(ctx, next); err != nil {
			return nil, err
		}
	}
	return s.result(), nil
}

func (s *search) sets(step int64, seed int) []string {
	return []string{s.Key + "=" + s.text(step), fmt.Sprint("seed=", s.bench.Base.Scenario.Seed+int64(seed))}
}

func (s *search) meets(step int64) bool {
	return !slices.ContainsFunc(s.runs[step], func(r Run) bool { return !r.Met })
}

// next chooses the values to try from those tried so far, or none once the answer is pinned down.
func (s *search) next() []int64 {
	var steps []int64
	tried := slices.Sorted(maps.Keys(s.runs))
	switch first := slices.IndexFunc(tried, s.meets); {
	case len(tried) == 0:
		n := s.high - s.low + 1
		if n > exhaustive {
			n = survey
		}
		for i := range n {
			steps = append(steps, s.low+(s.high-s.low)*i/max(1, n-1))
		}
	case first < 0:
	case first > 0 && tried[first]-tried[first-1] > 1:
		steps = append(steps, (tried[first]+tried[first-1])/2)
	default:
		for step := max(s.low, tried[first]-neighbours); step <= min(s.high, tried[first]+neighbours); step++ {
			if s.runs[step] == nil {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func (s *search) value(step int64) record.Value {
	if s.unit != "" {
		return record.Text(s.text(step))
	}
	return record.Number(s.number(step))
}

func (s *search) try(ctx context.Context, steps []int64) error {
	var variants [][]string
	for _, step := range steps {
		for seed := range s.seeds {
			variants = append(variants, s.sets(step, seed))
		}
	}
	results, err := s.bench.Run(ctx, variants...)
	for i, result := range results {
		step := steps[i/s.seeds]
		run := Run{Value: s.value(step), Seed: result.Seed, Met: true, warnings: result.Warnings}
		for _, e := range s.goal {
			metric := record.Metric{Name: e.Metric, Value: result.Metrics.Get(e.Metric)}
			if run.Met = run.Met && e.Met(metric.Value); !slices.Contains(run.Metrics, metric) {
				run.Metrics = append(run.Metrics, metric)
			}
		}
		s.runs[step] = append(s.runs[step], run)
	}
	return err
}

func (s *search) result() *Result {
	result := &Result{Format: 1, Scenario: s.bench.Base.Scenario.Name, Key: s.Key, Seeds: s.seeds, Monotonic: true, Warnings: []string{}}
	for _, e := range s.goal {
		result.Want = append(result.Want, e.String())
	}
	for _, step := range slices.Sorted(maps.Keys(s.runs)) {
		point := Point{Text: s.text(step), Telling: s.runs[step][0]}
		for _, run := range slices.Backward(s.runs[step]) {
			if run.Met {
				point.Met++
			} else {
				point.Telling = run
			}
		}
		if found := result.Found(); !found && s.meets(step) {
			result.Value = s.value(step)
			if i := slices.IndexFunc(s.runs[step], func(r Run) bool { return len(r.warnings) > 0 }); i >= 0 {
				result.Warnings = s.runs[step][i].warnings
			}
		} else if found && !s.meets(step) {
			result.Monotonic = false
		}
		result.Runs, result.Points = append(result.Runs, s.runs[step]...), append(result.Points, point)
	}
	return result
}

// Found reports whether some value meets the goal.
func (r *Result) Found() bool { return r.Value != record.Value{} }
