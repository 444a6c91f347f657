// Package plan finds how to meet a goal on every seed: with the smallest value of a key,
// or with the values of one or two keys that give the least of a metric, such as the bill.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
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

// Prepare checks a question about the bench's scenario, and so reads every file that its values name.
// It returns the function that answers it.
func Prepare(ctx context.Context, bench *trial.Bench, q Question) (find func() (*Result, error), err error) {
	s := &search{Question: q, bench: bench, goal: bench.Base.Scenario.Expect}
	s.tried = make([][]*Point, q.Space.groups())
	if err := s.validate(ctx); err != nil {
		return nil, err
	}
	return func() (*Result, error) { return s.find(ctx) }, nil
}

func (s *search) find(ctx context.Context) (*Result, error) {
	for points := s.next(); len(points) > 0; points = s.next() {
		for batch := range slices.Chunk(points, max(1, runsInBatch/s.Seeds)) {
			if err := s.try(ctx, batch); err != nil {
				return nil, err
			}
		}
	}
	result := s.result()
	if slices.ContainsFunc(result.Points, (*Point).Meets) {
		return result, nil
	}
	var err error
	result.Unmet, err = s.explain(ctx)
	return result, err
}

// validate refuses, before any run, a wrong metric, a wrong value in a list, and a range with a wrong end.
func (s *search) validate(ctx context.Context) error {
	if err := checkIsNumeric(s.Minimize); err != nil {
		return err
	}
	first := s.Space.axes[0]
	points := first.size()
	if first.isWalked() {
		points = mostTriedInFull
	}
	if runs := int(points) * s.Space.groups() * s.Seeds; runs > mostFirstRuns {
		return input.Errorf("that may take %d runs or more, and the most is %d; use fewer values or --seeds",
			runs, mostFirstRuns)
	}
	steps := []int64{first.low, first.high}
	if !first.isRange() {
		steps = first.untried(nil, first.low, first.high)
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
	var points []*Point
	for group, tried := range s.tried {
		for _, step := range s.Space.axes[0].next(tried, s.Minimize != "") {
			points = append(points, s.Space.point(group, step))
		}
	}
	return points
}

// try runs each point's seeds in order, up to the first that misses the goal.
func (s *search) try(ctx context.Context, points []*Point) error {
	// The first seed goes alone, since it is where a hopeless point misses, and those are the slowest to run.
	open, seeds := slices.Clone(points), 1
	for len(open) > 0 {
		if err := s.runSeeds(ctx, open, seeds); err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(p *Point) bool { return p.isDropped() || len(p.runs) == s.Seeds })
		if len(open) > 0 {
			seeds = min(s.Seeds-len(open[0].runs), 1+(runtime.GOMAXPROCS(0)-1)/len(open))
		}
	}
	for _, p := range points {
		p.sumUp(s.Minimize)
		at, _ := slices.BinarySearchFunc(s.tried[p.Group], p, byStep)
		s.tried[p.Group] = slices.Insert(s.tried[p.Group], at, p)
	}
	return nil
}

// runSeeds runs the next few seeds of each point at once. It keeps none after a miss,
// so that the result does not depend on how many there were cores for.
func (s *search) runSeeds(ctx context.Context, points []*Point, seeds int) error {
	var variants [][]string
	for _, p := range points {
		for seed := range seeds {
			variants = append(variants, s.sets(p, len(p.runs)+seed))
		}
	}
	results, err := s.bench.Run(ctx, variants...)
	if err != nil {
		return err
	}
	for i := range results {
		if p := points[i/seeds]; !p.isDropped() {
			p.runs = append(p.runs, s.judge(p, &results[i]))
		}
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
		run.standings = append(run.standings, standingOf(want, result.Metrics.Get(want.Metric)))
		keep(want.Metric)
	}
	run.unstarted, _ = result.Metrics.Get("pods_unstarted").Number()
	for _, name := range []string{"cpu_utilization", "memory_utilization", "gpu_utilization"} {
		if share, isNumber := result.Metrics.Get(name).Number(); isNumber {
			run.utilization = max(run.utilization, share)
		}
	}
	if s.Minimize != "" {
		keep(s.Minimize)
		run.Values = p.Values
		run.seconds, _ = result.Metrics.Get("sim_seconds").Number()
	}
	return run
}
