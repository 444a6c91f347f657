package profile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/gpushare"
	"github.com/ksim/ksim/sim/plugins/localstorage"
	balanced "github.com/ksim/ksim/sim/plugins/noderesourcesbalancedallocation"
	"github.com/ksim/ksim/sim/plugins/noderesourcesfit"
	"github.com/ksim/ksim/sim/plugins/openlocal"
	"github.com/ksim/ksim/sim/plugins/topolvm"
	"github.com/ksim/ksim/sim/plugins/volumebinding"
	"github.com/ksim/ksim/sim/source"
)

// everything, in a list of disabled plugins, stands for all the defaults.
const everything = "*"

func index(refs []source.PluginRef, name string) int {
	return slices.IndexFunc(refs, func(ref source.PluginRef) bool { return ref.Name == name })
}

func has(refs []source.PluginRef, name string) bool { return index(refs, name) >= 0 }

func disables(set source.PluginSet, name string) bool {
	return has(set.Disabled, name) || has(set.Disabled, everything)
}

func namesOf(refs []source.PluginRef) (names []string) {
	for _, ref := range refs {
		names = append(names, ref.Name)
	}
	return names
}

// points is a profile's changes at each extension point, and the plugins that multiPoint offers to all of them.
type points struct {
	sets   map[string]source.PluginSet
	shared []source.PluginRef
}

// at lists a point's plugins in kube-scheduler's order: the shared ones that the point
// names again, the other shared ones, and then its own. Some may not implement that point.
func (p points) at(point string) []source.PluginRef {
	set := p.sets[point]
	var again, shared, own []source.PluginRef
	for _, ref := range set.Enabled {
		if has(p.shared, ref.Name) && !disables(set, ref.Name) {
			again = append(again, ref)
		} else {
			own = append(own, ref)
		}
	}
	for _, ref := range p.shared {
		if !has(set.Enabled, ref.Name) && !disables(set, ref.Name) {
			shared = append(shared, ref)
		}
	}
	return slices.Concat(again, shared, own)
}

// newPoints lays a profile's multiPoint over the stock recipe.
// A plugin that it names again keeps its place, but not its weight.
func (b *builder) newPoints(p source.SchedulerProfile, stock recipe) points {
	result := points{sets: map[string]source.PluginSet{}}
	var enabled []source.PluginRef
	for _, point := range slices.Sorted(maps.Keys(p.Points)) {
		set := source.PluginSet{Disabled: p.Points[point].Disabled}
		for _, ref := range p.Points[point].Enabled {
			ref.Weight = max(1, ref.Weight)
			if b.canEnable(ref) {
				set.Enabled = append(set.Enabled, ref)
			}
			enabled = append(enabled, ref)
		}
		result.sets[point] = set
	}
	multi := result.sets["multiPoint"]
	scorers := slices.Sorted(maps.Keys(stock.weights))
	for _, name := range slices.Concat(stock.filters, scorers, []string{preemptionPlugin, gatesPlugin}) {
		// scheduler.ignore removes a default plugin only if the file enables it by name.
		ignored := b.ignores(name) && has(enabled, name)
		if ignored || disables(multi, name) || has(result.shared, name) {
			continue
		}
		weight := cmp.Or(b.config.DefaultWeights[name], stock.weights[name])
		result.shared = append(result.shared, source.PluginRef{Name: name, Weight: weight})
	}
	for _, ref := range multi.Enabled {
		if i := index(result.shared, ref.Name); i >= 0 {
			result.shared[i] = ref
		} else {
			result.shared = append(result.shared, ref)
		}
	}
	return result
}

// canEnable leaves out what is ignored or implicit, and any plugin for local disks but the one that [storage] picks.
func (b *builder) canEnable(ref source.PluginRef) bool {
	if b.ignores(ref.Name) || !b.exists(ref.Name) {
		return false
	}
	if !slices.Contains([]string{localstorage.Name, topolvm.Name, openlocal.Name}, ref.Name) {
		return true
	}
	switch storage, used := storagePlugin(b.sc); {
	case used && ref.Name == storage:
		return true
	case used:
		b.warnAt(0, "%s has no effect, since storage.plugin is %q", ref.Name, b.sc.Storage.Plugin)
	default:
		b.warnAt(0, "%s has no effect, since the scenario has no [storage_classes]", ref.Name)
	}
	return false
}

// serving keeps those of a point's plugins that implement it.
func (b *builder) serving(p points, point string, serves func(plugins.Plugin) bool) ([]source.PluginRef, error) {
	var refs []source.PluginRef
	for _, ref := range p.at(point) {
		var plugin plugins.Plugin
		if b.registry[ref.Name] != nil {
			var err error
			plugin, err = b.instantiate(ref.Name)
			if err != nil {
				return nil, err
			}
		}
		if serves(plugin) {
			refs = append(refs, ref)
		} else if has(p.sets[point].Enabled, ref.Name) {
			return nil, b.errorAt(ref.Line,
				"%s is not a %s plugin; enable it under multiPoint, which uses it wherever it serves", ref.Name, point)
		}
	}
	return refs, nil
}

// merge returns the recipe that a file's profile makes of the stock one.
func (b *builder) merge(profile source.SchedulerProfile) (recipe, error) {
	stock := defaults(b.sc)
	p := b.newPoints(profile, stock)
	filters, err := b.serving(p, "filter", func(plugin plugins.Plugin) bool { return plugin.Filter != nil })
	if err != nil {
		return recipe{}, err
	}
	scorers, err := b.serving(p, "score", func(plugin plugins.Plugin) bool { return plugin.Scorer != nil })
	if err != nil {
		return recipe{}, err
	}
	permits, err := b.serving(p, "permit", func(plugin plugins.Plugin) bool { return plugin.Permit != nil })
	if err != nil {
		return recipe{}, err
	}
	r := recipe{
		filters:    namesOf(filters),
		permits:    namesOf(permits),
		weights:    map[string]int{},
		preemption: has(p.at("postFilter"), preemptionPlugin),
		gates:      has(p.at("preEnqueue"), gatesPlugin),
	}
	for _, ref := range scorers {
		r.weights[ref.Name] = ref.Weight
	}
	if err := b.mergeSoleParts(&r, p); err != nil {
		return recipe{}, err
	}
	b.warnOfOtherPoints(p, r)
	b.applyScenario(&r, stock, p)
	return r, nil
}

// applyScenario restores what the scenario asks for in its own keys: devices, disks, gangs and a strategy.
func (b *builder) applyScenario(r *recipe, stock recipe, p points) {
	needed := []string{gpushare.Name}
	storage, hasStorage := storagePlugin(b.sc)
	if hasStorage {
		needed = append(needed, storage)
	}
	if stock.weights[volumebinding.Name] == 0 {
		delete(r.weights, volumebinding.Name) // it has nothing to score
	}
	for _, name := range needed {
		if slices.Contains(r.filters, name) {
			continue
		}
		r.filters = append(r.filters, name)
		if name == storage || has(p.sets["filter"].Disabled, name) || has(p.sets["multiPoint"].Disabled, name) {
			b.warnAt(0, "the filter %s stays on, since ksim cannot place pods on devices or disks without it", name)
		}
	}
	for _, name := range stock.permits {
		r.permits = appendMissing(r.permits, name)
	}
	if name, alone := b.sc.Scheduler.Strategy.Plugin(); alone {
		b.warnAt(0, "scheduler.strategy makes %s the only score, in place of this file's", name)
	} else if name != "" {
		b.warnAt(0, "scheduler.strategy sets the scoring type of %s, its weight and that of %s, in place of this file",
			noderesourcesfit.Name, balanced.Name)
		for _, name := range []string{noderesourcesfit.Name, balanced.Name} {
			r.weights[name] = stock.weights[name]
		}
	}
}

// warnOfOtherPoints names the changes at the extension points that ksim does not have.
func (b *builder) warnOfOtherPoints(p points, r recipe) {
	for _, point := range slices.Sorted(maps.Keys(p.sets)) {
		set := p.sets[point]
		for _, ref := range set.Disabled {
			if disablingIsLost(p, r, point, ref.Name) {
				b.warnAt(ref.Line, "disabling %q at %s is %s", ref.Name, point, unmodelled)
			}
		}
		if slices.Contains([]string{"multiPoint", "filter", "score", "permit"}, point) {
			continue
		}
		for _, ref := range set.Enabled {
			runs := has(p.at("filter"), ref.Name) || has(p.at("score"), ref.Name) ||
				slices.Contains(r.rankers, ref.Name) || slices.Contains(r.preemptors, ref.Name)
			if !runs && ref.Name != preemptionPlugin && ref.Name != gatesPlugin {
				b.warnAt(ref.Line, "enabling %s at %s is %s", ref.Name, point, unmodelled)
			}
		}
	}
}

// disablingIsLost reports whether ksim fails to honour that a plugin, or "*", is disabled at a point.
// Files often disable a plugin at preFilter along with filter, or at preScore along with score, and that loses nothing.
func disablingIsLost(p points, r recipe, point, disabled string) bool {
	isDisabled := func(name string) bool {
		return (disabled == name || disabled == everything) && !has(p.sets[point].Enabled, name)
	}
	switch point {
	case "multiPoint", "preEnqueue", "filter", "postFilter", "score", "permit":
		return false
	case "queueSort":
		return len(r.rankers) == 0
	case "preFilter":
		return slices.ContainsFunc(namesOf(p.at("filter")), func(name string) bool {
			return isDisabled(name) && slices.Contains(r.filters, name)
		})
	case "preScore":
		return slices.ContainsFunc(namesOf(p.at("score")), func(name string) bool {
			return isDisabled(name) && r.weights[name] > 0
		})
	}
	return true
}
