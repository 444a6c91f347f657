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
	// A range of up to mostTriedInFull values is tried in full. A larger one is first tried at
	// firstSamples evenly spaced values, and then bisected.
	mostTriedInFull = 12
	firstSamples    = 9
	// Bisection assumes that a larger value is never worse, which may not hold. So this many
	// values on each side of the answer are tried too.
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
	// Met counts the seeds that met the goal.
	Met int
	// Telling is the first run that missed the goal, or else the first of all.
	Telling Run
}

type search struct {
	Range
	bench *trial.Bench
	goal  []scenario.Expectation
	seeds int
	// runs holds every seed's run of the steps that have been tried.
	runs map[int64][]Run
}

// Find searches a range. The goal is the bench's scenario's own `expect`.
func Find(ctx context.Context, bench *trial.Bench, r Range, seeds int) (*Result, error) {
	s := &search{Range: r, bench: bench, goal: bench.Base.Scenario.Expect, seeds: seeds, runs: map[int64][]Run{}}
	if err := s.validateEnds(); err != nil {
		return nil, err
	}
	for steps := s.next(); len(steps) > 0; steps = s.next() {
		if err := s.try(ctx, steps); err != nil {
			return nil, err
		}
	}
	return s.result(), nil
}

// validateEnds refuses a range that the key does not allow, before any run.
func (s *search) validateEnds() error {
	for _, end := range []int64{s.low, s.high} {
		in, err := s.bench.Prepare(s.sets(end, 0))
		if err != nil {
			return err
		}
		if _, err := sim.Validate(in); err != nil {
			return err
		}
	}
	return nil
}

// sets returns the overrides for one step, with a seed that counts up from the scenario's.
func (s *search) sets(step int64, seed int) []string {
	return []string{s.Key + "=" + s.text(step), fmt.Sprint("seed=", s.bench.Base.Scenario.Seed+int64(seed))}
}

func (s *search) meets(step int64) bool {
	return !slices.ContainsFunc(s.runs[step], func(r Run) bool { return !r.Met })
}

// next chooses the steps to try from those tried so far. It returns none once the answer is known.
func (s *search) next() []int64 {
	if len(s.runs) == 0 {
		return s.firstSteps()
	}
	tried := slices.Sorted(maps.Keys(s.runs))
	first := slices.IndexFunc(tried, s.meets)
	switch {
	case first < 0:
		return nil
	case first > 0 && tried[first]-tried[first-1] > 1:
		return []int64{(tried[first] + tried[first-1]) / 2}
	default:
		return s.untriedNeighbours(tried[first])
	}
}

func (s *search) firstSteps() []int64 {
	n := s.high - s.low + 1
	if n > mostTriedInFull {
		n = firstSamples
	}
	var steps []int64
	for i := range n {
		steps = append(steps, s.low+(s.high-s.low)*i/max(1, n-1))
	}
	return steps
}

func (s *search) untriedNeighbours(answer int64) []int64 {
	var steps []int64
	for step := max(s.low, answer-neighbours); step <= min(s.high, answer+neighbours); step++ {
		if s.runs[step] == nil {
			steps = append(steps, step)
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
	if err != nil {
		return err
	}
	for i := range results {
		step := steps[i/s.seeds]
		s.runs[step] = append(s.runs[step], s.judge(step, &results[i]))
	}
	return nil
}

// judge holds one run against the goal.
func (s *search) judge(step int64, result *record.Result) Run {
	run := Run{Value: s.value(step), Seed: result.Seed, Met: true, warnings: result.Warnings}
	for _, want := range s.goal {
		metric := record.Metric{Name: want.Metric, Value: result.Metrics.Get(want.Metric)}
		if !want.Met(metric.Value) {
			run.Met = false
		}
		if !slices.Contains(run.Metrics, metric) {
			run.Metrics = append(run.Metrics, metric)
		}
	}
	return run
}

func (s *search) result() *Result {
	result := &Result{
		Format:    1,
		Scenario:  s.bench.Base.Scenario.Name,
		Key:       s.Key,
		Seeds:     s.seeds,
		Monotonic: true,
		Warnings:  []string{},
	}
	for _, want := range s.goal {
		result.Want = append(result.Want, want.String())
	}
	for _, step := range slices.Sorted(maps.Keys(s.runs)) {
		runs := s.runs[step]
		result.Runs = append(result.Runs, runs...)
		result.Points = append(result.Points, s.point(step))
		switch {
		case !result.Found() && s.meets(step):
			result.Value = s.value(step)
			if i := slices.IndexFunc(runs, func(r Run) bool { return len(r.warnings) > 0 }); i >= 0 {
				result.Warnings = runs[i].warnings
			}
		case result.Found() && !s.meets(step):
			result.Monotonic = false
		}
	}
	return result
}

func (s *search) point(step int64) Point {
	point := Point{Text: s.text(step), Telling: s.runs[step][0]}
	for _, run := range s.runs[step] {
		switch {
		case run.Met:
			point.Met++
		case point.Telling.Met:
			point.Telling = run
		}
	}
	return point
}

// Found reports whether some value meets the goal.
func (r *Result) Found() bool { return r.Value != record.Value{} }
