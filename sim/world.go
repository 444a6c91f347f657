package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/measure/metrics"
	"github.com/ksim/ksim/sim/internal/measure/queues"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// timelineRows gives timeline.csv its 500 to 2,000 rows.
const timelineRows = 500

// world is one run: its compiled input, its true state, and its actors.
type world struct {
	*compile.Run
	sink     record.Sink
	env      apiserver.Env
	cluster  *state.Cluster
	recorder *metrics.Recorder
	actors   actor.List

	// registry has every plugin that the scenario can name.
	registry      plugins.Registry
	pluginMetrics pluginMetrics
	// policy is the plugin that admits Jobs, if one does.
	policy plugins.Plugin
	queues *queues.Ledger
	// The scheduler's plugins are made before it starts, since they can find fault with the input.
	scheduling fleet.Plugins
	// autoscaling is a second set of instances, over Cluster Autoscaler's own view.
	autoscaling fleet.Plugins
	pace        profile.Pace
	// newProfiles makes instances of the plugins that read a view.
	newProfiles func(*cluster.View, plugins.Registry) (made []profile.Profile, warnings []string, err error)
}

// build wires up a run. Tests pass a transcript, to which the API server then writes; see Server.Transcribe.
func build(in Input, sink record.Sink, transcript io.Writer) (_ *world, err error) {
	if err := in.checkFiles(); err != nil {
		return nil, err
	}
	draws := engine.Seed(in.Scenario.Seed)
	files := compile.Input{
		Scenario: in.Scenario, Traces: in.Traces, Loads: in.Loads, Cluster: in.Cluster, Catalogue: in.Catalogue,
	}
	compiled, err := compile.Compile(files, draws)
	if err != nil {
		return nil, err
	}
	w := &world{Run: compiled, sink: sink}
	w.registry = w.pluginMetrics.offerTo(newRegistry(in.Plugins))
	defer w.reportPanic(&err)
	if err := errors.Join(w.compileProfiles(in), w.compilePolicy()); err != nil {
		return nil, err
	}
	w.cluster = state.New(w.Resources, w.Nodes, w.Groups...)
	w.env = w.newEnv(draws)
	w.recorder = metrics.New(w.env, w.cluster, metrics.Config{
		Workloads:          w.Work.Workloads,
		Admission:          w.Work.Admission,
		Metrics:            append(catalog.Names(w.Work.Reported()), w.NamedMetrics...),
		Actors:             &w.actors,
		Latency:            boundedMean(&w.Scenario.API.Latency),
		WatchDelay:         boundedMean(&w.Scenario.API.WatchDelay),
		SmallestWithVolume: w.SmallestWithVolume,
		Shapes:             w.Shapes,
		CallRates:          func(to engine.Time) (mean, peak float64) { return w.env.API.CallRates(to) },
		Sink:               sink,
	})
	w.env.API = apiserver.New(w.env, w.Scenario.API, w.cluster, w.recorder)
	w.env.API.Transcribe(transcript)
	if err := w.startActors(); err != nil {
		return nil, err
	}
	return w, w.addPluginMetrics()
}

func (w *world) newEnv(draws engine.Key) apiserver.Env {
	sc := w.Scenario
	env := apiserver.Env{
		Engine:   engine.New(),
		Draws:    draws,
		Columns:  w.cluster.Columns(),
		Measured: timeline.Window{From: engine.Time(sc.Measure.From), To: engine.Forever},
		CutOff:   sc.Until != nil,
	}
	if sc.Measure.To != nil {
		env.Measured.To = engine.Time(*sc.Measure.To)
	}
	env.Timeline = timeline.New(env.Engine, timelineRows)
	if sc.TimelineStep != nil {
		env.Timeline.FixStep(*sc.TimelineStep)
	}
	env.Waits = waits.New(env.Engine, env.Timeline, env.Columns.Pods)
	return env
}

// boundedMean keeps the mean of a heavy tail from overflowing the sums that it goes into.
func boundedMean(d *scenario.Dist[time.Duration]) time.Duration {
	return engine.Seconds(min(1e6, d.Mean()/1e9))
}

func (w *world) compileProfiles(in Input) (err error) {
	w.newProfiles = func(view *cluster.View, registry plugins.Registry) ([]profile.Profile, []string, error) {
		env := plugins.Env{View: view, Templates: w.Templates, Shapes: w.Shapes, Scenario: w.Scenario}
		if in.SchedulerConfig != nil {
			return profile.CompileConfig(env, in.SchedulerConfig, registry)
		}
		return profile.Compile(env, in.Policy, registry)
	}
	var warnings []string
	w.pace = profile.PaceOf(w.Scenario, in.SchedulerConfig)
	w.scheduling, warnings, err = w.newPlugins(w.registry)
	w.Warnings = append(w.Warnings, warnings...)
	if err != nil {
		return err
	}
	w.Warnings = append(w.Warnings, profile.StrategyWarnings(w.Scenario, w.scheduling.Profiles, w.Asks)...)
	if w.Scenario.AutoscalerKind() == scenario.ClusterAutoscaler {
		// What these instances count is of the autoscaler's trials, and so goes to metrics that nothing reads.
		w.autoscaling, _, err = w.newPlugins(new(pluginMetrics).offerTo(newRegistry(in.Plugins)))
	}
	return err
}

// compilePolicy gives the plugin a view of the nodes as they are at the start, with no pods.
func (w *world) compilePolicy() (err error) {
	if !w.Scenario.AdmissionPolicy().IsPlugin() {
		return nil
	}
	view := &cluster.NewState(w.Resources, w.Nodes).View
	var warnings []string
	w.policy, warnings, err = profile.CompileAdmission(
		plugins.Env{View: view, Templates: w.Templates, Shapes: w.Shapes, Scenario: w.Scenario}, w.registry)
	w.Warnings = append(w.Warnings, warnings...)
	return err
}

func (w *world) newPlugins(registry plugins.Registry) (made fleet.Plugins, warnings []string, err error) {
	made.Nodes = cluster.NewState(w.Resources, w.Nodes)
	made.Profiles, warnings, err = w.newProfiles(&made.Nodes.View, registry)
	return made, warnings, err
}

func (w *world) run(ctx context.Context) (_ *Result, err error) {
	defer w.reportPanic(&err)
	until := engine.Forever
	if w.Scenario.Until != nil {
		until = engine.Time(*w.Scenario.Until)
	}
	err = w.env.Engine.Run(ctx, until)
	if errors.Is(err, engine.ErrEndOfTime) {
		return nil, input.Errorf("%v; shorten the longest durations, or set until", err)
	}
	if err != nil {
		return nil, err
	}
	if err := w.check(); err != nil {
		return nil, fmt.Errorf("the simulation broke one of its own rules, which is a fault in ksim: %w", err)
	}
	result := &Result{Result: w.recorder.Finish(), recorder: w.recorder}
	result.Scenario = w.Scenario.Name
	result.Seed = w.Scenario.Seed
	result.Limits = w.env.API.Limits()
	result.Traces = w.TraceRows(result.End)
	result.Warnings = append(result.Warnings, w.TraceWarnings(&result.Result)...)
	result.InputWarnings = w.Warnings
	if err := w.env.Engine.Err(); err != nil { // The last rows could not be written.
		return nil, err
	}
	return result, nil
}

// check recounts the true state, and that of each actor.
func (w *world) check() error { return errors.Join(w.cluster.Check(), w.actors.Check()) }
