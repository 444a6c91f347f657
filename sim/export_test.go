package sim

import (
	"context"
	"errors"
	"io"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

const (
	// endlessEvents is far more than any test's scenario needs.
	endlessEvents = 300_000
	// A check costs as much as dozens of events, and a count that has gone wrong stays wrong.
	eventsPerCheck = 29
)

// RunChecked is Run with the invariant check all through it. It also counts the events.
func RunChecked(ctx context.Context, in Input, sink record.Sink) (result *Result, events int, err error) {
	w, err := build(in, sink, nil)
	if err != nil {
		return nil, 0, err
	}
	w.env.Engine.Observe(func(upTo engine.Time) engine.Time {
		if events++; events > endlessEvents {
			w.env.Engine.Fail(errors.New("the run does not end"))
		} else if events%eventsPerCheck == 0 {
			w.env.Engine.Fail(w.check())
		}
		return upTo
	})
	result, err = w.run(ctx)
	return result, events, err
}

// RunTranscribed is Run with each API call and watch event written to transcript.
func RunTranscribed(ctx context.Context, in Input, transcript io.Writer) error {
	w, err := build(in, record.Sink{}, transcript)
	if err != nil {
		return err
	}
	_, err = w.run(ctx)
	return err
}
