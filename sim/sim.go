// Package sim runs a scenario. A run is a pure function of its Input: it reads no
// file and no wall clock, and starts no goroutine, so runs may go in parallel.
package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/metrics"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Input is everything that a run depends on. A run only reads it.
type Input struct {
	Scenario *scenario.Scenario
	// Traces holds the contents of each of the scenario's traces, in its order.
	Traces []source.Trace
	// Cluster holds the objects that [import] names, if the scenario has that table.
	Cluster *source.Cluster
	// The file that scheduler.config names, if any, is SchedulerConfig for the current model and Policy for the legacy one.
	SchedulerConfig *source.SchedulerConfig
	Policy          *source.Policy
	// Plugins adds to the built-in plugins.
	Plugins plugins.Registry
}

// Result is a finished run.
type Result struct {
	record.Result
	recorder *metrics.Recorder
}

// MetricsUntil returns the metrics as if the run had stayed in its last state
// until end. It lets runs of different lengths be measured over one interval.
func (r *Result) MetricsUntil(end record.Time) record.Metrics {
	return r.recorder.Metrics(engine.Time(max(end, r.End)))
}

// Validate finds the mistakes that Run would, without running. It also returns
// the warnings that are known beforehand.
func Validate(in Input) (warnings []string, err error) {
	w, err := build(in, record.Sink{}, nil)
	if err != nil {
		return nil, err
	}
	return w.warnings, nil
}

// Run simulates the scenario, and streams rows to sink.
func Run(ctx context.Context, in Input, sink record.Sink) (*Result, error) {
	w, err := build(in, sink, nil)
	if err != nil {
		return nil, err
	}
	return w.run(ctx)
}

func (w *world) run(ctx context.Context) (*Result, error) {
	sc, until := w.Scenario, engine.Forever
	if sc.Until != nil {
		until = engine.Time(*sc.Until)
	}
	if err := w.Engine.Run(ctx, until); errors.Is(err, engine.ErrEndOfTime) {
		return nil, input.Errorf("%v; shorten the longest durations, or set until", err)
	} else if err != nil {
		return nil, err
	}
	if err := w.check(); err != nil {
		return nil, fmt.Errorf("the simulation broke one of its own rules, which is a fault in ksim: %w", err)
	}
	result := &Result{Result: w.recorder.Finish(sc.Until != nil), recorder: w.recorder}
	result.Scenario, result.Seed, result.Limits = sc.Name, sc.Seed, w.API.Limits()
	result.Warnings = slices.Concat(result.Warnings, provisioningWarnings(sc, result.Metrics), w.events.Warnings())
	result.InputWarnings, result.Events, result.Traces = w.warnings, w.events.Played, w.traceRows(result.End)
	if err := w.Engine.Err(); err != nil {
		return nil, err
	}
	return result, nil
}
