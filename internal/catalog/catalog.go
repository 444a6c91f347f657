// Package catalog describes the metrics: their names, meanings and directions.
// The simulation computes them, and studies and output know them only through this list.
package catalog

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/record"
)

// Definition describes a metric.
type Definition struct {
	Name   string
	Better Direction
	// PerWorkload is set if the metric also exists as workloads.NAME.METRIC.
	PerWorkload bool
	// IsText is set if the metric's values are the names of causes, and not numbers.
	IsText bool
	// IsLowerBound is set for the measures of the bill that assume empty nodes to be free. No headline uses them.
	IsLowerBound bool
	Doc          string
}

// Direction says which way a metric improves.
type Direction = record.Direction

// The directions.
const (
	Neither = record.Neither
	Lower   = record.Lower
	Higher  = record.Higher
)

// Named is a metric as one run calls it.
type Named struct {
	*Definition
	// FullName has the prefix workloads.NAME. if Workload is not Overall.
	FullName string
	Workload int
}

// Overall is the Workload of a metric that covers them all.
const Overall = -1

// Names lists the metrics of a run with the given workloads.
func Names(workloads []string) []Named {
	all := Metrics()
	var names []Named
	for i := range all {
		names = append(names, Named{&all[i], all[i].Name, Overall})
	}
	for id, workload := range workloads {
		names = append(names, ofWorkload(all, workload, id)...)
	}
	return names
}

// OfWorkload lists the metrics of one workload, which has the given index in its run.
func OfWorkload(workload string, id int) []Named { return ofWorkload(Metrics(), workload, id) }

func ofWorkload(all []Definition, workload string, id int) []Named {
	var names []Named
	for i := range all {
		if all[i].PerWorkload {
			names = append(names, Named{&all[i], "workloads." + workload + "." + all[i].Name, id})
		}
	}
	return names
}

// ControllerOf returns the imported controller in a name such as workloads.shop/web.pods_started.
// A dump has too many controllers to report on each, so a run has such a metric only if something names it.
func ControllerOf(metric string) (controller string, ok bool) {
	rest, ok := strings.CutPrefix(metric, "workloads.")
	controller = rest[:max(0, strings.LastIndex(rest, "."))]
	return controller, ok && strings.Contains(controller, "/")
}

// NoBottleneck is the value of a metric that names a cause, when nothing held the run back.
const NoBottleneck = "none"

// OfControllers picks the metrics of imported controllers from some names, each once.
func OfControllers(metrics []string) []Named {
	var named []Named
	for i, name := range metrics {
		controller, ok := ControllerOf(name)
		if !ok || slices.Contains(metrics[:i], name) {
			continue
		}
		for _, m := range OfWorkload(controller, 0) {
			if m.FullName == name {
				named = append(named, m)
			}
		}
	}
	return named
}

// PluginPrefix begins the name of each metric that a plugin adds.
const PluginPrefix = "plugins."

// OfPlugins lists the metrics that the plugins of some runs add, each once.
func OfPlugins(added []record.PluginMetric) []Named {
	var named []Named
	for _, m := range added {
		if !slices.ContainsFunc(named, func(known Named) bool { return known.FullName == m.Name }) {
			named = append(named, Named{&Definition{Name: m.Name, Better: m.Better}, m.Name, Overall})
		}
	}
	return named
}

// Lookup finds a metric, with or without the prefix of a workload, or among those that plugins have added.
// It returns the zero Definition if there is none.
func Lookup(metric string, added ...record.PluginMetric) Definition {
	if i := slices.IndexFunc(added, func(m record.PluginMetric) bool { return m.Name == metric }); i >= 0 {
		return Definition{Name: metric, Better: added[i].Better}
	}
	if strings.HasPrefix(metric, PluginPrefix) { // Its last part may be the name of a metric of the catalog.
		return Definition{}
	}
	for _, d := range Metrics() {
		if strings.HasSuffix("."+metric, "."+d.Name) {
			return d
		}
	}
	return Definition{}
}
