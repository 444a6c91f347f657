package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/plugins/noderesourcesfit"
	"github.com/ksim/ksim/sim/scenario"
)

// The warnings here keep a comparison of the strategies from silently comparing nothing.

var strategyKey = []string{"scheduler", "strategy"}

// packing is what binpack goes by in a profile.
type packing struct {
	// byCompute is set if that is CPU and memory, which NodeResourcesFit scores unless it is given a list.
	byCompute bool
	// byDisk is set if the strategy steers the storage plugin too.
	byDisk bool
}

// checkPacking warns if other keys leave binpack nothing to change.
func (b *builder) checkPacking(r recipe) (p packing) {
	sc := b.sc
	if sc.Scheduler.Strategy != scenario.Binpack || sc.Scheduler.Model == scenario.ModelLegacy {
		return p
	}
	storage, used := storagePlugin(sc)
	p.byDisk = used && sc.Storage.Strategy == "" && r.weights[storage] != 0
	const fit = noderesourcesfit.Name
	switch {
	case r.weights[fit] > 0 && explicitScoring(sc) != nil:
		b.warnOfKey(strategyKey, "does not choose the scoring type, since plugins.%s sets it", fit)
	case r.weights[fit] > 0:
		p.byCompute = b.argumentsOf(fit, b.args[fit]).table.Get("scoringStrategy").Get("resources") == nil
	case !p.byDisk:
		b.warnOfKey(strategyKey, "has no effect on the built-in scores, since scheduler.scores gives %s no weight", fit)
	}
	return p
}

// StrategyWarnings names the pods that binpack cannot pack. It calls asks only under that strategy.
func StrategyWarnings(sc *scenario.Scenario, profiles []Profile, asks func() []workload.Asks) []string {
	if slices.ContainsFunc(profiles, func(p Profile) bool { return !p.packing.byCompute }) {
		return nil
	}
	all := asks()
	// Beside pods that are packed, those that ask for nothing at all take no room, and do not matter.
	packsSome := profiles[0].packing.byDisk || slices.ContainsFunc(all, func(a workload.Asks) bool { return a.Compute })
	var names []string
	hasDevices := false
	for _, a := range all {
		if !a.Compute && (a.Devices || !packsSome) {
			names = append(names, a.Workload)
			hasDevices = hasDevices || a.Devices
		}
	}
	const mostNames = 3
	switch {
	case len(names) == 0:
		return nil
	case len(names) > mostNames:
		names = append(names[:mostNames-1], fmt.Sprint(len(names)-mostNames+1, " more workloads"))
	}
	remedy := "give them requests"
	if hasDevices {
		remedy = `to pack GPUs, use "gpu-packing", or list the resource in plugins.NodeResourcesFit.scoringStrategy.resources`
	}
	return []string{sc.Errorf(strategyKey,
		"the pods of %s ask for nothing that binpack scores, which is CPU and memory; %s",
		strings.Join(names, ", "), remedy).Error()}
}
