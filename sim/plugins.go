package sim

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/compile"
	"github.com/ksim/ksim/sim/internal/guard"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/record"
)

// newRegistry lays a program's own plugins over the built-in ones, and guards them.
func newRegistry(own plugins.Registry) plugins.Registry {
	registry := builtin.Registry()
	for name, factory := range own {
		registry[name] = nil
		if factory != nil {
			registry[name] = guard.Name(name).Factory(factory)
		}
	}
	return registry
}

// reportPanic is deferred. It makes an error of a plugin's panic, and lets any other go on.
func (w *world) reportPanic(err *error) {
	switch p := recover().(type) {
	case nil:
	case *guard.Panic:
		about := ""
		if p.Pod != nil {
			about = " on " + w.nameOf(p.Pod)
		} else if p.Job != nil {
			about = " after it was shown the Job " + p.Job.Class.Namespace + "/" + p.Job.Name
		}
		var now time.Duration
		if w.env.Engine != nil {
			now = time.Duration(w.env.Engine.Now())
		}
		*err = fmt.Errorf("plugin %s panicked in %s%s, at %v with seed %d: %s%s",
			p.Plugin, p.Method, about, now, w.Scenario.Seed, p.Value, p.Stack)
	default:
		panic(p)
	}
}

// nameOf finds a pod by the key of its draws, which is its own. An autoscaler also asks about pods that do not exist.
func (w *world) nameOf(pod *plugins.Pod) string {
	for _, stored := range w.cluster.Pods.All() {
		if stored.Draws == pod.Draws && stored.Class.Template == pod.Template {
			return "the pod " + pod.Namespace + "/" + stored.Name.String()
		}
	}
	return "a pod of " + w.Work.Workloads[pod.Workload].Name
}

// pluginMetrics holds the metrics that plugins add. They belong to the run, since a plugin may be made many times.
type pluginMetrics struct {
	list   []record.PluginMetric
	values []*float64
}

var metricName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// offerTo returns a registry whose factories get an Env.Metric.
func (m *pluginMetrics) offerTo(registry plugins.Registry) plugins.Registry {
	offered := maps.Clone(registry)
	for plugin, factory := range registry {
		if factory == nil {
			continue
		}
		offered[plugin] = func(env plugins.Env) (plugins.Plugin, error) {
			isMade := false
			defer func() { isMade = true }()
			env.Metric = func(name string, better record.Direction) *float64 {
				switch {
				case isMade:
					panic("Env.Metric must be called in the factory, since metrics are listed before a run")
				case !metricName.MatchString(name):
					panic(fmt.Sprintf("the metric %q needs a name of a-z, 0-9 and _, which begins with a letter", name))
				}
				return m.value(record.PluginMetric{Name: catalog.PluginPrefix + plugin + "." + name, Better: better})
			}
			return factory(env)
		}
	}
	return offered
}

func (m *pluginMetrics) value(metric record.PluginMetric) *float64 {
	if i := slices.IndexFunc(m.list, func(known record.PluginMetric) bool { return known.Name == metric.Name }); i >= 0 {
		return m.values[i]
	}
	value := new(float64)
	m.list = append(m.list, metric)
	m.values = append(m.values, value)
	return value
}

// hooks has the recorder read the metrics as it does those of any actor.
func (m *pluginMetrics) hooks() hooks {
	formulas := map[string]actor.Formula{}
	for i, metric := range m.list {
		formulas[metric.Name] = func(func(*workload.Workload) bool, engine.Time) float64 { return *m.values[i] }
	}
	return hooks{Metrics: formulas, Tables: func(result *record.Result) { result.PluginMetrics = m.list }}
}

// addPluginMetrics comes once every plugin is made, and checks what the scenario expects of their metrics.
func (w *world) addPluginMetrics() error {
	named := catalog.OfPlugins(w.pluginMetrics.list)
	w.recorder.Metrics = append(w.recorder.Metrics, named...)
	w.actors = append(w.actors, w.pluginMetrics.hooks())
	return compile.CheckPluginMetrics(w.Scenario, named)
}
