package profile

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/plugins/gang"
	"github.com/ksim/ksim/sim/plugins/gpushare"
	"github.com/ksim/ksim/sim/plugins/imagelocality"
	"github.com/ksim/ksim/sim/plugins/interpodaffinity"
	"github.com/ksim/ksim/sim/plugins/localstorage"
	"github.com/ksim/ksim/sim/plugins/nodeaffinity"
	"github.com/ksim/ksim/sim/plugins/nodeports"
	balanced "github.com/ksim/ksim/sim/plugins/noderesourcesbalancedallocation"
	"github.com/ksim/ksim/sim/plugins/noderesourcesfit"
	"github.com/ksim/ksim/sim/plugins/nodeunschedulable"
	"github.com/ksim/ksim/sim/plugins/nodevolumelimits"
	"github.com/ksim/ksim/sim/plugins/openlocal"
	"github.com/ksim/ksim/sim/plugins/podtopologyspread"
	"github.com/ksim/ksim/sim/plugins/tainttoleration"
	"github.com/ksim/ksim/sim/plugins/topolvm"
	"github.com/ksim/ksim/sim/plugins/volumebinding"
	"github.com/ksim/ksim/sim/plugins/volumerestrictions"
	"github.com/ksim/ksim/sim/plugins/volumezone"
	"github.com/ksim/ksim/sim/scenario"
)

// storagePlugin names the scenario's storage plugin, which it has only if it has a local storage class.
func storagePlugin(sc *scenario.Scenario) (name string, used bool) {
	used = slices.ContainsFunc(sc.StorageClasses, scenario.StorageClass.IsLocal)
	switch sc.Storage.Plugin {
	case scenario.Carina2021, scenario.Carina2025:
		name = localstorage.Name
	case scenario.TopoLVM:
		name = topolvm.Name
	case scenario.OpenLocal:
		name = openlocal.Name
	case scenario.CSICapacity:
		name = volumebinding.Name
	}
	return name, used
}

// storageWeight is the weight that the storage plugin ships with.
func storageWeight(sc *scenario.Scenario) int {
	if sc.Storage.Plugin == scenario.OpenLocal {
		return 10
	}
	return 1
}

func hasTrace(sc *scenario.Scenario, format scenario.TraceFormat) bool {
	return slices.ContainsFunc(sc.Traces, func(t scenario.Trace) bool { return t.Format == format })
}

// StorageStrategy returns the strategy for disks. TopoLVM has only one.
func StorageStrategy(sc *scenario.Scenario) scenario.Strategy {
	if sc.Storage.Plugin == scenario.TopoLVM {
		return scenario.Spreadout
	}
	return cmp.Or(sc.Storage.Strategy, nodeStrategy(sc))
}

// nodeStrategy returns the strategy of the plugins that can either pack or spread.
func nodeStrategy(sc *scenario.Scenario) scenario.Strategy {
	if sc.Scheduler.Strategy == scenario.Binpack {
		return scenario.Binpack
	}
	return scenario.Spreadout
}

// defaults returns the plugins that run unless a file or a key says otherwise.
func defaults(sc *scenario.Scenario) recipe {
	if sc.Scheduler.Model == scenario.ModelLegacy {
		return legacyDefaults(sc.Scheduler.Strategy)
	}
	r := recipe{
		filters: []string{
			nodeunschedulable.Name,
			tainttoleration.Name,
			nodeaffinity.Name,
			nodeports.Name,
			noderesourcesfit.Name,
			gpushare.Name,
			volumerestrictions.Name,
			nodevolumelimits.Name,
			volumebinding.Name,
			volumezone.Name,
		},
		weights: map[string]int{
			tainttoleration.Name:   3,
			nodeaffinity.Name:      2,
			podtopologyspread.Name: 2,
			interpodaffinity.Name:  2,
			noderesourcesfit.Name:  1,
			balanced.Name:          1,
			imagelocality.Name:     1,
		},
		preemption: true,
		gates:      true,
	}
	if sc.Scheduler.Strategy == scenario.Binpack {
		r.weights[noderesourcesfit.Name] = 5
		r.weights[balanced.Name] = 0
	}
	hasGang := slices.ContainsFunc(sc.Workloads, func(w scenario.Workload) bool { return w.Gang })
	if hasGang || slices.ContainsFunc(sc.Traces, func(t scenario.Trace) bool { return t.GangTimeout > 0 }) {
		r.permits = []string{gang.Name}
	}
	if sc.Import != nil { // Only an import can have static volumes to score.
		r.weights[volumebinding.Name] = 1
	}
	if storage, used := storagePlugin(sc); used {
		r.weights[storage] = storageWeight(sc)
		r.filters = appendMissing(r.filters, storage)
	}
	r.filters = append(r.filters, podtopologyspread.Name, interpodaffinity.Name)
	return r
}
