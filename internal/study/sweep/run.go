package sweep

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/ksim/ksim/internal/study/runner"
	"github.com/ksim/ksim/sim"
)

// Failures says why runs failed, by their number.
type Failures map[int]error

// Simulate does some runs, so many at a time, and calls ended after each, from any
// goroutine. A run that fails stops no other. A result that cannot be saved stops all.
func (st *Store) Simulate(ctx context.Context, runs []int, parallel int, ended func()) (Failures, error) {
	type outcome struct{ failure error }
	failures := Failures{}
	err := runner.Batch[outcome]{
		Runs:    len(runs),
		Workers: parallel,
		// A result is saved as soon as its run ends, so that a kill loses as little as it can.
		Do: func(ctx context.Context, i int) (outcome, error) {
			defer ended()
			result, failure := st.attempt(ctx, runs[i])
			if failure == nil {
				if err := st.save(runs[i], &result.Result); err != nil {
					return outcome{}, fmt.Errorf("saving a result: %w", err)
				}
			}
			return outcome{failure}, nil
		},
		Collect: func(i int, out outcome) error {
			if out.failure != nil {
				failures[runs[i]] = out.failure
			}
			return nil
		},
	}.Run(ctx)
	return failures, err
}

// PanicError is the failure of a run that panicked.
type PanicError struct{ Value, Stack string }

func (e *PanicError) Error() string { return "panic: " + e.Value }

// attempt does one run, and turns a panic of ksim's own into that run's failure. A plugin's is an error already.
func (s *Sweep) attempt(ctx context.Context, run int) (result *sim.Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{fmt.Sprint(value), string(debug.Stack())}
		}
	}()
	return s.simulate(s.variant(run), ctx, s.seed(run))
}
