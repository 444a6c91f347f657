// Package runner does the runs of a study in parallel. It hands over their results and
// errors in the order of the runs, so that no study's outcome depends on the number of workers.
package runner

import (
	"context"
	"runtime"
	"sync"
)

// Batch is a number of runs, each of which gives a T.
type Batch[T any] struct {
	// Runs counts the runs, which are numbered from 0.
	Runs int
	// Workers is the most runs to do at once. With 0 it is GOMAXPROCS.
	Workers int
	// BoundMemory is for large results. It lets only two runs for each worker start ahead of
	// Collect. The price is that workers can fall idle behind a very slow run.
	BoundMemory bool
	// Do does one run. It is called from many goroutines at once.
	Do func(ctx context.Context, run int) (T, error)
	// Collect takes in each result, in the order of the runs, on the goroutine that called Run.
	Collect func(run int, result T) error
}

type outcome[T any] struct {
	run    int
	result T
	err    error
}

// Run does the batch. It stops when ctx ends, or at the first error of Do or Collect in the
// order of the runs. Every call of Do has ended by the time that it returns.
func (b Batch[T]) Run(ctx context.Context) error {
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	workers, mostAhead := b.limits()
	// There is room for every worker, so none blocks after an early return.
	ended := make(chan outcome[T], workers)
	uncollected := map[int]outcome[T]{}
	var started, running, collected int
	// After a failure no run starts. The earlier ones go on, since one of them may fail too.
	failed := false

	for collected < b.Runs && ctx.Err() == nil {
		for !failed && started < b.Runs && running < workers && started-collected < mostAhead {
			run := started
			started++
			running++
			goroutines.Go(func() {
				result, err := b.Do(ctx, run)
				ended <- outcome[T]{run, result, err}
			})
		}

		next, hasEnded := uncollected[collected]
		if !hasEnded {
			out := <-ended
			running--
			uncollected[out.run] = out
			failed = failed || out.err != nil
			continue
		}
		if next.err != nil {
			return next.err
		}
		if err := b.Collect(next.run, next.result); err != nil {
			return err
		}
		delete(uncollected, next.run)
		collected++
	}
	return ctx.Err()
}

// limits returns how many runs may go on at once, and how many may be started but not yet collected.
func (b Batch[T]) limits() (workers, mostAhead int) {
	workers = b.Workers
	if workers == 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	workers = min(workers, b.Runs)
	if b.BoundMemory {
		return workers, 2 * workers
	}
	return workers, b.Runs
}
