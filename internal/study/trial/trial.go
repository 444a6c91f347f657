// Package trial runs variants of a scenario for a search, which chooses the next ones from the results of the last.
package trial

import (
	"context"

	"github.com/ksim/ksim/internal/study/runner"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// Bench runs variants of Base.
type Bench struct {
	Base sim.Input
	Open load.Opener
	// Done, if set, is called after each run, from any goroutine.
	Done func()
	// KeepTimelines is for a search that reads them.
	KeepTimelines bool
}

// Prepare applies overrides, each KEY=VALUE. It shares the base's files where it can.
func (b *Bench) Prepare(sets []string) (sim.Input, error) {
	sc, err := b.Base.Scenario.With(sets...)
	if err != nil {
		return sim.Input{}, err
	}
	in, err := load.Input(sc, b.Open, b.Base)
	in.Plugins = b.Base.Plugins
	return in, err
}

// Run simulates each list of overrides, on all cores, and returns the results in the same order.
func (b *Bench) Run(ctx context.Context, variants ...[]string) ([]record.Result, error) {
	results := make([]record.Result, len(variants))
	err := runner.Batch[record.Result]{
		Runs: len(variants),
		Do: func(ctx context.Context, run int) (record.Result, error) {
			return b.simulate(ctx, variants[run])
		},
		Collect: func(run int, result record.Result) error {
			results[run] = result
			return nil
		},
	}.Run(ctx)
	return results, err
}

// simulate keeps only what a search reads, since a search holds many results at once.
func (b *Bench) simulate(ctx context.Context, sets []string) (record.Result, error) {
	in, err := b.Prepare(sets)
	if err != nil {
		return record.Result{}, err
	}
	result, err := sim.Run(ctx, in, record.Sink{})
	if err != nil {
		return record.Result{}, err
	}
	if b.Done != nil {
		b.Done()
	}
	if !b.KeepTimelines {
		result.Timeline = record.Timeline{}
	}
	return record.Result{
		From:               result.From,
		To:                 result.To,
		End:                result.End,
		Timeline:           result.Timeline,
		ProvisionerWorkers: result.ProvisionerWorkers,
		Seed:               result.Seed,
		Metrics:            result.Metrics,
		PluginMetrics:      result.PluginMetrics,
		Causes:             result.Causes,
		Limits:             result.Limits,
		Unstarted:          result.Unstarted,
		Warnings:           result.Warnings,
	}, nil
}
