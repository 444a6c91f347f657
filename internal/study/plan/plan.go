// Package plan finds how to meet a goal on every seed: with the smallest value of a key,
// or with the values of one or two keys that give the least of a metric, such as the bill.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	// mostFirstRuns keeps a typing mistake from starting work that would never end.
	mostFirstRuns = 100_000
	// runsInBatch bounds the full results that are held at once.
	runsInBatch = 1000
)

// Question says what to search, and how to judge it. The goal is the scenario's own `expect`.
type Question struct {
	Space Space
	// Minimize names a metric. If it is empty, Space must be one range, whose smallest good value is the answer.
	Minimize string
	Seeds    int
}

type search struct {
	// pluginMetrics are those of a point that has been validated, and so has the metric to minimize.
	pluginMetrics []record.PluginMetric
	Question
	bench *trial.Bench
	goal  []scenario.Expectation
	// tried holds the points that have been run, by group and in order of step.
	tried [][]*Point
}

// Find answers a question about the bench's scenario.
func Find(ctx context.Context, bench *trial.Bench, q Question) (*Result, error) {
	s := &search{Question: q, bench: bench, goal: bench.Base.Scenario.Expect}
	s.tried = make([][]*Point, q.Space.groups())
	if err := s.validate(ctx); err != nil {
		return nil, err
	}
	for points := s.next(); len(points) > 0; points = s.next() {
		for batch := range slices.Chunk(points, max(1, runsInBatch/s.Seeds)) {
			if err := s.try(ctx, batch); err != nil {
				return nil, err
			}
		}
	}
	return s.result(), nil
}

// validate refuses, before any run, a wrong metric, a wrong value in a list, and a range with a wrong end.
func (s *search) validate(ctx context.Context) error {
	if err := checkIsNumeric(s.Minimize); err != nil {
		return err
	}
	first := s.Space.axes[0]
	steps := first.firstSteps()
	if runs := len(steps) * s.Space.groups() * s.Seeds; runs > mostFirstRuns {
		return input.Errorf("that may take %d runs or more, and the most is %d; use fewer values or --seeds",
			runs, mostFirstRuns)
	}
	if first.isRange() {
		steps = []int64{first.low, first.high}
	}
	for group := range s.Space.groups() {
		for _, step := range steps {
			if err := cmp.Or(ctx.Err(), s.validatePoint(s.Space.point(group, step))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) validatePoint(p *Point) error {
	err := s.validateSets(s.sets(p, 0))
	if err == nil || s.Minimize == "" {
		return err
	}
	// The metric is to blame only if the point is valid without it.
	return cmp.Or(s.validateSets(p.Set), blameMetric(s.Minimize, err))
}

func (s *search) validateSets(sets []string) error {
	in, err := s.bench.Prepare(sets)
	if err != nil {
		return err
	}
	outline, err := sim.Inspect(in)
	s.pluginMetrics = outline.PluginMetrics
	return err
}

// sets returns the overrides for one run, with a seed that counts up from the scenario's.
func (s *search) sets(p *Point, seed int) []string {
	sets := append(slices.Clone(p.Set), fmt.Sprint("seed=", s.bench.Base.Scenario.Seed+int64(seed)))
	if s.Minimize != "" {
		sets = append(sets, expectWith(s.goal, s.Minimize))
	}
	return sets
}

// next returns the points to try now. The groups advance together, so that their runs share the cores.
func (s *search) next() []*Point {
	// A range that suits every value of a second key starts far too low for some of them.
	descends := s.Space.groups() > 1
	var points []*Point
	for group, tried := range s.tried {
		for _, step := range s.Space.axes[0].next(tried, descends) {
			points = append(points, s.Space.point(group, step))
		}
	}
	return points
}

func (s *search) try(ctx context.Context, points []*Point) error {
	var variants [][]string
	for _, p := range points {
		for seed := range s.Seeds {
			variants = append(variants, s.sets(p, seed))
		}
	}
	results, err := s.bench.Run(ctx, variants...)
	if err != nil {
		return err
	}
	for i, p := range points {
		for _, result := range results[i*s.Seeds:][:s.Seeds] {
			p.runs = append(p.runs, s.judge(p, &result))
		}
		p.sumUp(s.Minimize)
		at, _ := slices.BinarySearchFunc(s.tried[p.Group], p, byStep)
		s.tried[p.Group] = slices.Insert(s.tried[p.Group], at, p)
	}
	return nil
}

// judge holds one run against the goal.
func (s *search) judge(p *Point, result *record.Result) Run {
	run := Run{Value: p.Values[0].Value, Seed: result.Seed, Met: true, warnings: result.Warnings}
	keep := func(name string) {
		metric := record.Metric{Name: name, Value: result.Metrics.Get(name)}
		if !slices.Contains(run.Metrics, metric) {
			run.Metrics = append(run.Metrics, metric)
		}
	}
	for _, want := range s.goal {
		run.Met = run.Met && want.Met(result.Metrics.Get(want.Metric))
		keep(want.Metric)
	}
	if s.Minimize != "" {
		keep(s.Minimize)
		run.Values = p.Values
		run.seconds, _ = result.Metrics.Get("sim_seconds").Number()
	}
	return run
}
