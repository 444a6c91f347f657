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
	// A step must gain worthwhile of the baseline's value, or the ladder ends.
	worthwhile = 0.02
	// Pairs are looked for when the best limit alone gives under alone of what relaxing all of them does.
	alone = 0.1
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

// Find ranks the limits by a metric, or by one that suits the run if that is empty, and climbs at most so many steps.
func Find(ctx context.Context, bench *trial.Bench, metric string, steps int) (*Result, error) {
	sc := bench.Base.Scenario
	runs, err := bench.Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	s := &search{bench: bench, current: &runs[0]}
	if s.yardstick, err = newYardstick(cmp.Or(metric, defaultMetric(s.current, sc.Until != nil)), s.current); err != nil {
		return nil, err
	}
	result := &Result{
		Format: 1, Scenario: sc.Name, Seed: sc.Seed, Metric: s.name, Baseline: s.current.Metrics.Get(s.name),
		Ladder: []Step{}, Warnings: append([]string{}, s.current.Warnings...),
	}
	for len(result.Ladder) < steps {
		if value, _ := s.current.Metrics.Get(s.name).Number(); s.least == 0 {
			s.least = worthwhile * math.Abs(value)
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
		result.Ladder, s.sets, s.current = append(result.Ladder, ranked[0]), append(s.sets, ranked[0].Set...), ranked[0].result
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
		steps[i] = Step{limits[i], runs[i].Metrics.Get(s.name), record.Number(gain), gain, &runs[i]}
	}
	return steps, err
}

func bestFirst(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(b.gain, a.gain) })
	return steps
}

func together(limits []Limit) (all Limit) {
	for _, l := range limits {
		all.Set = append(all.Set, l.Set...)
	}
	return all
}

func (s *search) rank(ctx context.Context) ([]Step, error) {
	in, err := s.bench.Prepare(s.sets)
	if err != nil {
		return nil, err
	}
	// A limit that is already as wide as a scenario allows cannot be relaxed.
	limits := slices.DeleteFunc(limitsOf(in.Scenario, s.current), func(l Limit) bool {
		_, err := in.Scenario.With(l.Set...)
		return err != nil
	})
	steps, err := s.try(ctx, append(slices.Clip(limits), together(limits))...)
	if err != nil || len(limits) == 0 {
		return nil, err
	}
	singles, all := bestFirst(steps[:len(limits)]), steps[len(limits)]
	if all.gain <= s.least || singles[0].gain >= alone*all.gain && singles[0].gain > s.least {
		return singles, nil
	}
	pairs, err := s.pairs(ctx, limits, all)
	if len(pairs) > 0 && pairs[0].gain > max(s.least, 2*singles[0].gain) {
		singles = slices.Insert(singles, 0, pairs[0])
	}
	return singles, err
}

// pairs tries two at a time of the limits that relaxing everything cannot do without.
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
				pairs = append(pairs, other.with(suspect))
			}
			suspects = append(suspects, suspect)
		}
	}
	steps, err := s.try(ctx, pairs...)
	return bestFirst(steps), err
}
