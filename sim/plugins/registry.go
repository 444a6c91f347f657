package plugins

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Registry maps a plugin's name to its factory.
type Registry map[string]Factory

// Factory makes a plugin for one run.
type Factory func(Env) (Plugin, error)

// Env is what a run gives to a plugin.
type Env struct {
	// View is the scheduler's cache, which includes the pods that it has assumed.
	View *cluster.View
	// Strategy is the scenario's strategy, for plugins that can pack or spread.
	Strategy scenario.Strategy
	// Templates lists every template that the run's pods can have.
	Templates []*cluster.Template
	// Shapes lists the sizes that the scenario's workloads and traces ask for, the most frequent first.
	// Do not change it.
	Shapes   func() []Shape
	Scenario *scenario.Scenario
	// Args is the plugin's [plugins.NAME] table, over its pluginConfig in scheduler.config. Nil is an empty table.
	Args Arguments
	// Metric adds the metric plugins.PLUGIN.NAME to the run, and returns its value, which the plugin keeps up to date.
	// That starts at 0, and NaN is null. Only the factory may call it. A name has a-z, 0-9 and _.
	Metric func(name string, better record.Direction) *float64
}

// Shape is a size of pod, and how common it is.
type Shape struct {
	CPUMilli  int64
	GPU       cluster.GPURequest
	GPUModels []string
	// Pods is a count for a trace, and an estimate for a workload whose sizes are drawn.
	Pods float64
}

// Arguments reads a plugin's settings, and places messages at their file and line.
// A key is a path within the table, such as "shape.0.score", or empty for the plugin as a whole.
type Arguments interface {
	// Decode fills a tagged struct, as scenario.BindArguments does.
	Decode(target any) error
	Errorf(key, format string, args ...any) error
	Warnf(key, format string, args ...any)
}

// Decode fills a tagged struct from Args, or with its defaults if there are none.
// A factory that never decodes takes no arguments.
func (e Env) Decode(target any) error {
	if e.Args != nil {
		return e.Args.Decode(target)
	}
	_, err := scenario.BindArguments("", nil, target)
	return err
}
