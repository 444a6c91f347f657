package record

// PluginMetric describes a metric that a plugin adds to a run.
type PluginMetric struct {
	// Name is plugins.PLUGIN.METRIC.
	Name   string
	Better Direction
}

// Direction says which way a metric improves.
type Direction int8

// The directions. A metric with Neither only describes a run.
const (
	Neither Direction = 0
	Lower   Direction = -1
	Higher  Direction = 1
)
