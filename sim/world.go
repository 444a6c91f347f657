package sim

import (
	"errors"
	"io"
	"maps"
	"sync"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/internal/controller/nodelifecycle"
	"github.com/ksim/ksim/sim/internal/driver/events"
	"github.com/ksim/ksim/sim/internal/kubelet"
	"github.com/ksim/ksim/sim/internal/measure/metrics"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/provisioner"
	"github.com/ksim/ksim/sim/internal/scheduler"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// timelineRows gives timeline.csv its 500 to 2,000 rows.
const timelineRows = 500

// world is one run's actors, wired together.
type world struct {
	Input
	apiserver.Env
	cluster   *state.Cluster
	scheduler *scheduler.Scheduler
	recorder  *metrics.Recorder
	events    events.Player
	imports   *imported.Import // nil without an import
	groups    []string         // names each cluster.Group
	fills     [][]source.Pod   // by trace: the pods of its packing experiment, or nil
	warnings  []string
}

// build wires up a run. Tests pass a transcript, to which the API server then writes; see Server.Transcribe.
func build(in Input, sink record.Sink, transcript io.Writer) (*world, error) {
	w := &world{Input: in}
	if err := errors.Join(w.checkFiles(), w.beginImport(), w.checkExpectations()); err != nil {
		return nil, err
	}
	sc, resources := w.Scenario, w.resources()
	w.groups = w.diskGroups()
	nodes, joining, err := w.nodes(resources)
	if err != nil {
		return nil, err
	}
	w.warnings = w.unmodelled(resources, nodes)
	if err := errors.Join(w.checkNodeNames(nodes), w.checkImport(nodes), w.checkTraces(resources)); err != nil {
		return nil, err
	}
	w.cluster = state.New(resources, nodes, w.groups...)

	registry := builtin.Registry()
	maps.Copy(registry, in.Plugins)
	cache := cluster.NewState(resources, nodes)
	w.Engine, w.Draws = engine.New(), engine.Seed(sc.Seed)
	if w.fills, err = w.drawFills(nodes); err != nil {
		return nil, err
	}
	work := w.compileWork()
	shapes := sync.OnceValue(work.shapes)
	profiles, warnings, err := w.compileProfiles(plugins.Env{View: &cache.View, Templates: work.templates, Shapes: shapes, Scenario: sc}, registry)
	if err != nil {
		return nil, err
	}
	w.warnings = append(w.warnings, warnings...)

	w.Timeline = timeline.New(w.Engine, timelineRows)
	if sc.TimelineStep != nil {
		w.Timeline.FixStep(*sc.TimelineStep)
	}
	w.Waits = waits.New(w.Engine, w.Timeline)
	w.cluster.Pods.OnPrefetch(w.Waits.Prefetch)
	w.recorder = metrics.New(w.Env, w.cluster, metrics.Config{
		Window: w.window(), Workloads: w.workloadNames(), SmallestWithVolume: w.smallestWithVolume(), Sink: sink, Shapes: shapes,
		Latency: engine.Seconds(min(1e6, sc.API.Latency.Mean()/1e9)), WatchDelay: engine.Seconds(min(1e6, sc.API.WatchDelay.Mean()/1e9)),
	})
	w.Env = apiserver.New(w.Env, sc.API, w.cluster, w.recorder)
	w.API.Transcribe(transcript)

	w.scheduler = scheduler.Start(w.Env, sc, profile.PaceOf(sc, in.SchedulerConfig), cache, profiles, work.templates)
	w.scheduler.Explain(sink.ExplainPod, sink.Explain)
	w.events = events.Player{
		Env: w.Env, Cluster: w.cluster,
		Provisioner: provisioner.Start(w.Env, sc.Storage, profile.StorageStrategy(sc), w.cluster),
		Kubelets:    kubelet.Start(w.Env, sc.Kubelet, w.cluster),
	}
	w.events.Kubelets.SendProbes(sink.Probe)
	if hasEvent(sc, scenario.FailNode, scenario.Drain) {
		w.events.Nodes = nodelifecycle.Start(w.Env, sc, len(nodes))
	}
	work.start(w.Env, sc, nodes)
	w.events.Topologies = w.startTopologies(work)
	if work.imported != nil {
		if err := work.imported.Restore(w.API.Direct(), w.groups); err != nil {
			return nil, err
		}
	}
	resolved, err := w.resolveEvents(work, joining)
	w.events.Start(resolved)
	return w, err
}

func (w *world) compileProfiles(env plugins.Env, registry plugins.Registry) (profiles []profile.Profile, warnings []string, err error) {
	if w.SchedulerConfig != nil {
		return profile.CompileConfig(env, w.SchedulerConfig, registry)
	}
	return profile.Compile(env, w.Policy, registry)
}

func (w *world) window() timeline.Window {
	measure := w.Scenario.Measure
	window := timeline.Window{From: engine.Time(measure.From), To: engine.Forever}
	if measure.To != nil {
		window.To = engine.Time(*measure.To)
	}
	return window
}

// check recounts the true state and the scheduler's cache.
func (w *world) check() error { return errors.Join(w.cluster.Check(), w.scheduler.Check()) }
