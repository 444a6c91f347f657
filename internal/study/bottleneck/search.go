// Package bottleneck finds what holds a run back by experiment: it reruns the
// scenario with each limit relaxed, on the same random streams.
package bottleneck

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/sim/record"
)

const (
	// The ladder ends when no step gains this share of the baseline's value.
	leastGainShare = 0.02
	// Pairs are tried when the best single limit gives less than this share of what relaxing all of them gives.
	leastSingleShare = 0.1
	// mostSuspects bounds the limits that are tried in pairs.
	mostSuspects = 5
)

// Result is a ranking of the limits, and a ladder of them.
type Result struct {
	// Format rises when the JSON changes in a way that breaks its readers.
	Format   int          `json:"format"`
	Scenario string       `json:"scenario"`
	Seed     int64        `json:"seed"`
	Metric   string       `json:"metric"`
	Baseline record.Value `json:"baseline"`
	// Limits has each limit relaxed by itself, and any pair that matters only together, best first.
	Limits []Step `json:"limits"`
	// Ladder lifts the best limit again and again. Each step keeps those before it, and gains on the last.
	Ladder []Step `json:"ladder"`
	// Warnings are those of the baseline.
	Warnings []string `json:"warnings"`
}

// Step is a relaxed limit, and what it gave.
type Step struct {
	Limit
	Value record.Value `json:"value"`
	// Gain is positive for an improvement. It is null if the metric is null on one side, or would flatter.
	Gain record.Value `json:"gain"`

	gain   float64
	result *record.Result
}

// Helps reports whether the step is any improvement.
func (s *Step) Helps() bool { return s.gain > 0 }

type search struct {
	bench *trial.Bench
	yardstick
	least float64 // the smallest gain that is worth a step
	// The ladder so far.
	sets    []string
	current *record.Result
}

// Find ranks the limits by a metric, and builds a ladder of at most so many steps.
// If the metric is empty, it picks one that suits the run.
func Find(ctx context.Context, bench *trial.Bench, metric string, steps int) (*Result, error) {
	sc := bench.Base.Scenario
	runs, err := bench.Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	s := &search{bench: bench, current: &runs[0]}
	s.yardstick, err = newYardstick(cmp.Or(metric, defaultMetric(s.current, sc.Until != nil)), s.current)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Format: 1, Scenario: sc.Name, Seed: sc.Seed, Metric: s.name, Baseline: s.current.Metrics.Get(s.name),
		Ladder: []Step{}, Warnings: append([]string{}, s.current.Warnings...),
	}
	for len(result.Ladder) < steps {
		// A baseline that is null gives no scale, so the first step that has a value does.
		if s.least == 0 {
			value, _ := s.current.Metrics.Get(s.name).Number()
			s.least = leastGainShare * math.Abs(value)
		}
		ranked, err := s.rank(ctx)
		if err != nil {
			return nil, err
		}
		if result.Limits == nil {
			result.Limits = append([]Step{}, ranked...)
		}
		if len(ranked) == 0 || ranked[0].gain <= s.least {
			break
		}
		best := ranked[0]
		result.Ladder = append(result.Ladder, best)
		s.sets = append(s.sets, best.Set...)
		s.current = best.result
	}
	return result, nil
}

// try relaxes each limit on top of the ladder so far, and keeps their order.
func (s *search) try(ctx context.Context, limits ...Limit) ([]Step, error) {
	var variants [][]string
	for _, l := range limits {
		variants = append(variants, slices.Concat(s.sets, l.Set))
	}
	runs, err := s.bench.Run(ctx, variants...)
	steps := make([]Step, len(limits))
	for i := range runs {
		gain := s.gain(s.current, &runs[i])
		steps[i] = Step{
			Limit: limits[i], Value: runs[i].Metrics.Get(s.name), Gain: record.Number(gain),
			gain: gain, result: &runs[i],
		}
	}
	return steps, err
}

func bestFirst(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(b.gain, a.gain) })
	return steps
}

// rank tries each limit alone, and returns them best first. A pair that does far better goes before them.
func (s *search) rank(ctx context.Context) ([]Step, error) {
	in, err := s.bench.Prepare(s.sets)
	if err != nil {
		return nil, err
	}
	limits := limitsOf(in.Scenario, s.current)
	steps, err := s.try(ctx, append(slices.Clip(limits), together(limits))...)
	if err != nil || len(limits) == 0 {
		return nil, err
	}
	singles := bestFirst(steps[:len(limits)])
	all := steps[len(limits)]
	nothingHelps := all.gain <= s.least
	oneIsEnough := singles[0].gain > s.least && singles[0].gain >= leastSingleShare*all.gain
	if nothingHelps || oneIsEnough {
		return singles, nil
	}
	pairs, err := s.pairs(ctx, limits, all)
	if len(pairs) > 0 && pairs[0].gain > max(s.least, 2*singles[0].gain) {
		singles = slices.Insert(singles, 0, pairs[0])
	}
	return singles, err
}

// pairs tries the suspects two at a time. A limit is a suspect if relaxing all
// the others gains less than relaxing all of them does.
func (s *search) pairs(ctx context.Context, limits []Limit, all Step) ([]Step, error) {
	var allButOne []Limit
	for i, l := range limits {
		allButOne = append(allButOne, together(slices.Delete(slices.Clone(limits), i, i+1)))
		allButOne[i].Name = l.Name
	}
	without, err := s.try(ctx, allButOne...)
	if err != nil {
		return nil, err
	}
	var suspects, pairs []Limit
	for _, step := range slices.Backward(bestFirst(without)) {
		if step.gain < all.gain && len(suspects) < mostSuspects {
			suspect := limits[slices.IndexFunc(limits, func(l Limit) bool { return l.Name == step.Name })]
			for _, other := range suspects {
				pairs = append(pairs, pair(other, suspect))
			}
			suspects = append(suspects, suspect)
		}
	}
	steps, err := s.try(ctx, pairs...)
	return bestFirst(steps), err
}
