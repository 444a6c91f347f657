package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// timed is a batch whose runs take so many seconds of a virtual clock, and give their own numbers.
type timed struct {
	Batch[int]
	collected      []int
	started, ended atomic.Int32
}

func newTimed(workers int, seconds []int, failing ...int) *timed {
	b := &timed{}
	b.Runs = len(seconds)
	b.Workers = workers
	b.Do = func(ctx context.Context, run int) (int, error) {
		b.started.Add(1)
		defer b.ended.Add(1)
		select {
		case <-time.After(time.Duration(seconds[run]) * time.Second):
		case <-ctx.Done():
			return 0, errors.New("cut short")
		}
		if slices.Contains(failing, run) {
			return 0, fmt.Errorf("run %d failed", run)
		}
		return run, nil
	}
	b.Collect = func(_, result int) error {
		b.collected = append(b.collected, result)
		return nil
	}
	return b
}

func TestResultsComeInOrderAndWorkersStayBusy(t *testing.T) {
	for _, c := range []struct {
		workers     int
		boundMemory bool
		want        time.Duration
	}{
		{1, false, 17 * time.Second},
		// One worker does the seven short runs while the other does the long one.
		{2, false, 10 * time.Second},
		// Only four runs start before the long one ends. The other four then go two at a time.
		{2, true, 12 * time.Second},
		{1 << 30, true, 10 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newTimed(c.workers, []int{10, 1, 1, 1, 1, 1, 1, 1})
			b.BoundMemory = c.boundMemory
			began := time.Now()
			err := b.Run(t.Context())
			took := time.Since(began)
			if err != nil || took != c.want || !slices.Equal(b.collected, []int{0, 1, 2, 3, 4, 5, 6, 7}) {
				t.Errorf("%+v: collected %v in %v (error: %v)", c, b.collected, took, err)
			}
		})
	}
}

func TestTheErrorIsThatOfTheFirstRunToHaveOne(t *testing.T) {
	for _, workers := range []int{1, 2, 3, 4} {
		synctest.Test(t, func(t *testing.T) {
			// Run 2 fails before run 1 does, and long before run 3 could end.
			b := newTimed(workers, []int{3, 5, 1, 100, 1}, 1, 2)
			began := time.Now()
			err := b.Run(t.Context())
			if err == nil || err.Error() != "run 1 failed" || !slices.Equal(b.collected, []int{0}) {
				t.Errorf("%d workers: collected %v, and got the error %v", workers, b.collected, err)
			}
			if started, ended := b.started.Load(), b.ended.Load(); started > 4 || ended != started {
				t.Errorf("%d workers: %d runs started and %d ended", workers, started, ended)
			}
			if took := time.Since(began); took > 8*time.Second {
				t.Errorf("%d workers: took %v, so run 3 was not stopped", workers, took)
			}
		})
	}
}

func TestAnEndedContextIsTheError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		b := newTimed(1, []int{2, 2, 2})
		err := b.Run(ctx)
		if !errors.Is(err, context.DeadlineExceeded) || b.started.Load() != 2 || !slices.Equal(b.collected, []int{0}) {
			t.Errorf("started %d runs, collected %v, and got the error %v", b.started.Load(), b.collected, err)
		}
	})
}
