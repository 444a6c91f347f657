// Package trial runs variants of a scenario for a search, which chooses the next ones from the results of the last.
package trial

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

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

// Run simulates each list of overrides, on all cores. Of each result it keeps only what a search reads.
func (b *Bench) Run(ctx context.Context, variants ...[]string) ([]record.Result, error) {
	results := make([]record.Result, len(variants))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, sets := range variants {
		group.Go(func() error {
			in, err := b.Prepare(sets)
			if err != nil {
				return err
			}
			r, err := sim.Run(ctx, in, record.Sink{})
			if err != nil {
				return err
			}
			results[i] = record.Result{Seed: r.Seed, Metrics: r.Metrics, Causes: r.Causes, Limits: r.Limits, Unstarted: r.Unstarted, Warnings: r.Warnings}
			if b.Done != nil {
				b.Done()
			}
			return nil
		})
	}
	return results, group.Wait()
}
