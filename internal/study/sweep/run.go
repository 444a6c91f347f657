package sweep

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ksim/ksim/sim"
)

// Failures says why runs failed, by their number.
type Failures map[int]error

// Simulate does some runs, so many at a time, and calls ended after each, from any
// goroutine. A run that fails stops no other. A result that cannot be saved stops all.
func (st *Store) Simulate(ctx context.Context, runs []int, parallel int, ended func()) (Failures, error) {
	var mu sync.Mutex
	failures := Failures{}
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(parallel)
	for _, run := range runs {
		if working.Err() != nil {
			break
		}
		workers.Go(func() error {
			defer ended()
			result, err := st.attempt(working, run)
			if err == nil {
				return st.save(run, &result.Result)
			}
			mu.Lock()
			defer mu.Unlock()
			failures[run] = err
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, fmt.Errorf("saving a result: %w", err)
	}
	return failures, ctx.Err()
}

// PanicError is the failure of a run that panicked.
type PanicError struct{ Value, Stack string }

func (e *PanicError) Error() string { return "panic: " + e.Value }

func (s *Sweep) attempt(ctx context.Context, run int) (result *sim.Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{fmt.Sprint(value), string(debug.Stack())}
		}
	}()
	return s.simulate(s.variant(run), ctx, s.seed(run))
}
