package experiment

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// Round is one seed's runs, in the order of the variants. Their Metrics cover one
// interval, unless that is what varies.
type Round []record.Result

type outcome struct {
	result *sim.Result
	err    error
}

// Run simulates in parallel, and calls each with one round after another, in the
// order of the seeds. It stops at the first error in that order. Runs start only a
// little ahead of each, so memory does not grow with their number.
func (e *Experiment) Run(ctx context.Context, each func(Round) error) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	workers := runtime.GOMAXPROCS(0)
	slots := make(chan struct{}, workers)
	// Twice the workers, so that one slow run does not leave the others idle.
	ahead := 2 * workers
	var started []chan outcome
	start := func(run int) {
		done := make(chan outcome, 1)
		started = append(started, done)
		slots <- struct{}{}
		running.Go(func() {
			v, seed := &e.Variants[run%len(e.Variants)], e.Base.Seed+int64(run/len(e.Variants))
			result, err := v.Simulate(ctx, seed)
			if err != nil {
				err = v.blame(fmt.Errorf("seed %d: %w", seed, err))
			}
			done <- outcome{result, err}
			<-slots
		})
	}

	var results []*sim.Result
	for next, total := 0, e.Seeds*len(e.Variants); next < total || len(started) > 0; {
		for ; next < total && len(started) < ahead; next++ {
			start(next)
		}
		out := <-started[0]
		started[0], started = nil, started[1:]
		if err := ctx.Err(); err != nil {
			return err
		}
		if out.err != nil {
			return out.err
		}
		if results = append(results, out.result); len(results) == len(e.Variants) {
			if err := each(e.round(results)); err != nil {
				return err
			}
			results = nil
		}
	}
	return nil
}

// Simulate runs the variant with one seed.
func (v *Variant) Simulate(ctx context.Context, seed int64) (result *sim.Result, err error) {
	in := v.input
	if in.Scenario, err = in.Scenario.With(fmt.Sprint("seed=", seed)); err != nil {
		return nil, err
	}
	return sim.Run(ctx, in, record.Sink{})
}

func (e *Experiment) round(results []*sim.Result) Round {
	var end record.Time
	for _, result := range results {
		end = max(end, result.End)
	}
	round := make(Round, len(results))
	for i, result := range results {
		round[i] = result.Result
		if !e.ownIntervals {
			round[i].Metrics = result.MetricsUntil(end)
		}
	}
	return round
}
