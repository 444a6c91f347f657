package experiment

import (
	"context"
	"fmt"

	"github.com/ksim/ksim/internal/study/runner"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// Round is one seed's runs, in the order of the variants. Within a group their Metrics cover
// the same interval, unless the interval is what varies.
type Round []record.Result

// Run simulates in parallel, and calls each with one round after another, in the order of
// the seeds. It stops at the first error in that order. Memory does not grow with the seeds.
func (e *Experiment) Run(ctx context.Context, each func(Round) error) error {
	var results []*sim.Result
	return runner.Batch[*sim.Result]{
		Runs:        e.Seeds * len(e.Variants),
		BoundMemory: true,
		Do:          e.simulate,
		Collect: func(_ int, result *sim.Result) error {
			results = append(results, result)
			if len(results) < len(e.Variants) {
				return nil
			}
			round := e.round(results)
			results = nil
			return each(round)
		},
	}.Run(ctx)
}

// simulate does one run. The runs are numbered through every variant of the first seed, then of the next.
func (e *Experiment) simulate(ctx context.Context, run int) (*sim.Result, error) {
	variant := &e.Variants[run%len(e.Variants)]
	seed := e.Base.Seed + int64(run/len(e.Variants))
	result, err := variant.Simulate(ctx, seed)
	if err != nil {
		return nil, variant.wrapError(fmt.Errorf("seed %d: %w", seed, err))
	}
	return result, nil
}

// Simulate runs the variant with one seed.
func (v *Variant) Simulate(ctx context.Context, seed int64) (*sim.Result, error) {
	sc, err := v.input.Scenario.With(fmt.Sprint("seed=", seed))
	if err != nil {
		return nil, err
	}
	in := v.input
	in.Scenario = sc
	return sim.Run(ctx, in, record.Sink{})
}

// round measures every run until the end of its group's longest, so that totals over time can be compared.
func (e *Experiment) round(results []*sim.Result) Round {
	ends := make([]record.Time, e.Groups)
	for i, result := range results {
		ends[i%e.Groups] = max(ends[i%e.Groups], result.End)
	}
	sharesIntervals := !e.hasOwnIntervals()
	round := make(Round, len(results))
	for i, result := range results {
		round[i] = result.Result
		if sharesIntervals {
			round[i].Metrics = result.MetricsUntil(ends[i%e.Groups])
		}
	}
	return round
}
