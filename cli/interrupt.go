package cli

import (
	"cmp"
	"context"
)

// unlessInterrupted returns at once on Ctrl-C, and leaves the work to end with the program. It is for work that
// writes nothing, and that cannot be stopped from within, such as a read from a pipe.
func unlessInterrupted[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return result, cmp.Or(ctx.Err(), err) // Ctrl-C also ends a pipe's writer, which cuts its text short.
	}
}
