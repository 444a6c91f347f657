// Package sim runs a scenario. A run is a pure function of its Input: it reads no
// file and no wall clock, and starts no goroutine, so runs may go in parallel.
package sim

import (
	"context"
	"errors"
	"fmt"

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
	// Loads holds the contents of each load that is a file, by the name of its workload.
	Loads map[string]source.Load
	// Catalogue holds the instance types that autoscaler.catalogue names, if the autoscaler is Karpenter.
	Catalogue *source.Catalogue
	// Cluster holds the objects that [import] names, if the scenario has that table.
	Cluster *source.Cluster
	// The file that scheduler.config names, if any, is SchedulerConfig for the current model and Policy for the legacy one.
	SchedulerConfig *source.SchedulerConfig
	Policy          *source.Policy
	// Plugins adds to the built-in plugins.
	Plugins plugins.Registry
}

// checkFiles makes sure that the input holds just what its scenario names. Package load sees to that.
func (in *Input) checkFiles() error {
	sc := in.Scenario
	hasFile := sc.Scheduler.Config != ""
	legacy := sc.Scheduler.Model == scenario.ModelLegacy
	switch {
	case (in.Policy != nil) != (hasFile && legacy), (in.SchedulerConfig != nil) != (hasFile && !legacy):
		return errors.New(
			"the input must hold a SchedulerConfig, or for the legacy model a Policy, exactly when the scenario names one",
		)
	case len(in.Traces) != len(sc.Traces):
		return fmt.Errorf("the scenario names %d traces, but the input holds %d", len(sc.Traces), len(in.Traces))
	case (in.Cluster != nil) != (sc.Import != nil):
		return errors.New("the input must hold a Cluster exactly when the scenario has an import")
	}
	for name, load := range sc.Loads() {
		if load.File != "" && len(in.Loads[name].Steps) == 0 {
			return fmt.Errorf("the load of %s is a file, but the input does not hold it", name)
		}
	}
	return nil
}

// Result is a finished run.
type Result struct {
	record.Result
	recorder *metrics.Recorder
}

// MetricsUntil returns the metrics as if the run had stayed in its last state
// until end. It lets runs of different lengths be measured over one interval.
func (r *Result) MetricsUntil(end record.Time) record.Metrics {
	return r.recorder.MetricsUntil(engine.Time(max(end, r.End)))
}

// Validate finds the mistakes that Run would, without running. It also returns
// the warnings that are known beforehand.
func Validate(in Input) (warnings []string, err error) {
	outline, err := Inspect(in)
	return outline.Warnings, err
}

// Outline is what is known of a run beforehand.
type Outline struct {
	Warnings      []string
	PluginMetrics []record.PluginMetric
}

// Inspect is Validate for a caller that also needs to know which metrics the run's plugins add.
func Inspect(in Input) (Outline, error) {
	w, err := build(in, record.Sink{}, nil)
	if err != nil {
		return Outline{}, err
	}
	return Outline{Warnings: w.Warnings, PluginMetrics: w.pluginMetrics.list}, nil
}

// Run simulates the scenario, and streams rows to sink.
func Run(ctx context.Context, in Input, sink record.Sink) (*Result, error) {
	w, err := build(in, sink, nil)
	if err != nil {
		return nil, err
	}
	return w.run(ctx)
}
