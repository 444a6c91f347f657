// Package bottleneck finds what holds a run back by experiment: it reruns the
// scenario with each limit relaxed, on the same random streams.
package bottleneck

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/sim/record"
)

const (
	// A step must gain this share of the metric's first value.
	leastGainShare = 0.02
	// One that is taken against a backlog must gain this share of what is left.
	leastBacklogShare = 0.1
	// Unless the metric was asked for, a step must also gain this much: a tenth of a second, or any pod.
	leastGain = 0.1
)

// Options steers a search.
type Options struct {
	// Metric is empty for the search to pick one. It then also goes on against any backlog that is left.
	Metric string
	// Steps is the most that the ladder may have.
	Steps int
	// Say, if set, is told what the search does next.
	Say func(string)
}

type search struct {
	Options
	bench  *trial.Bench
	result *Result
	// own is the yardstick of the result's metric.
	own yardstick
	// sets is the ladder so far, and current the run that it gives.
	sets    []string
	current *record.Result
}

// Find ranks the limits by a metric, and builds a ladder of them.
func Find(ctx context.Context, bench *trial.Bench, options Options) (*Result, error) {
	s := &search{Options: options, bench: new(*bench)}
	s.bench.KeepTimelines = true
	sc := bench.Base.Scenario
	runs, err := s.bench.Run(ctx, nil)
	if err != nil {
		return nil, err
	}
	s.current = &runs[0]
	s.own, err = newYardstick(cmp.Or(s.Metric, defaultMetric(s.current, sc.Until != nil)), s.current)
	if err != nil {
		return nil, err
	}
	s.result = &Result{
		Format: 1, Scenario: sc.Name, Seed: sc.Seed,
		Metric: s.own.name, Baseline: s.current.Metrics.Get(s.own.name), API: loadOf(s.current),
		IsMetricGiven: s.Metric != "", Ladder: []Step{}, Warnings: append([]string{}, s.current.Warnings...),
	}
	if err := s.climb(ctx, s.own); err != nil {
		return nil, err
	}
	if s.Metric == "" && s.own.name == unstartedPods { // No more pods can start, but those that do may be slow.
		if err := s.climb(ctx, yardstick{slowerFlow(s.current, false), catalog.Lower}); err != nil {
			return nil, err
		}
	}
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	s.result.IsCutShort = s.isFull()
	for _, warning := range s.current.Warnings {
		if !slices.Contains(runs[0].Warnings, warning) {
			s.result.Warnings = append(s.result.Warnings, "after the last step, "+warning)
		}
	}
	return s.result, nil
}

func (s *search) say(text string) {
	if s.Say != nil {
		s.Say(text)
	}
}

func (s *search) isFull() bool { return len(s.result.Ladder) >= s.Steps }

func (s *search) newRound(y yardstick, least float64) *round {
	if s.Metric == "" {
		least = max(least, leastGain)
	}
	say := func(text string) { s.say(fmt.Sprintf("step %d: %s", len(s.result.Ladder)+1, text)) }
	return &round{bench: s.bench, say: say, yardstick: y, least: least, sets: s.sets, current: s.current}
}

// climb takes steps for as long as they improve a metric.
func (s *search) climb(ctx context.Context, y yardstick) error {
	least := 0.0
	for !s.isFull() {
		// A baseline that is null gives no scale, so the first step that has a value does.
		if least == 0 {
			least = leastGainShare * math.Abs(number(s.current, y.name))
		}
		r := s.newRound(y, least)
		ranked, err := r.rank(ctx)
		if err != nil {
			return err
		}
		if s.result.Limits == nil {
			s.result.Limits = append([]Step{}, ranked...)
		}
		step := r.choose(ranked)
		if step == nil {
			break
		}
		if y != s.own {
			step.For = r.reasonFor(step)
		}
		s.take(*step, step.result)
	}
	return nil
}

// settle checks the last step, and if it may, takes more for as long as a backlog grows.
func (s *search) settle(ctx context.Context) error {
	for {
		check, err := s.check(ctx)
		s.result.Check = check
		if err != nil || s.Metric != "" || s.isFull() {
			return err
		}
		if isTaken, err := s.stepAgainstBacklog(ctx, check); !isTaken || err != nil {
			return err
		}
	}
}

// stepAgainstBacklog searches in runs as long as the one in which the backlog showed.
func (s *search) stepAgainstBacklog(ctx context.Context, check Check) (isTaken bool, err error) {
	for _, growth := range check.Growing {
		y := yardstick{startupOfAll, catalog.Lower}
		if growth.Flow == record.FlowCleanup {
			y.name = cleanupMean
		}
		r := s.newRound(y, leastBacklogShare*number(check.result, y.name))
		r.sets = slices.Concat(s.sets, check.longer)
		r.current = check.result
		ranked, err := r.rank(ctx)
		if err != nil {
			return false, err
		}
		step := r.choose(ranked)
		if step == nil {
			continue
		}
		step.For = r.reasonFor(step)
		step.For.Backlog = growth.Flow
		runs, err := s.bench.Run(ctx, slices.Concat(s.sets, step.Set))
		if err != nil {
			return false, err
		}
		s.take(*step, &runs[0])
		return true, nil
	}
	return false, nil
}

func (s *round) reasonFor(step *Step) *Reason {
	return &Reason{Metric: s.name, From: s.current.Metrics.Get(s.name), To: step.Value, Seconds: s.current.End.Seconds()}
}

// take adds a step to the ladder, with the figures of the run that it gives in the scenario's own length.
func (s *search) take(step Step, result *record.Result) {
	step.gain = s.own.gain(s.current, result)
	step.Value = result.Metrics.Get(s.own.name)
	step.Gain = record.Number(step.gain)
	step.API = loadOf(result)
	s.result.Ladder = append(s.result.Ladder, step)
	s.sets = slices.Concat(s.sets, step.Set)
	s.current = result
}
