package profile

import (
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/plugins/gpupolicy"
	"github.com/ksim/ksim/sim/scenario"
)

// addNamed applies the keys that name plugins: strategy, scores and plugins.
func (b *builder) addNamed(r *recipe) error {
	config := &b.sc.Scheduler
	if name, alone := config.Strategy.Plugin(); alone {
		if err := b.checkStrategy(name); err != nil {
			return err
		}
		r.weights = map[string]int{name: 1}
	}
	if config.Scores != nil {
		r.weights = maps.Clone(config.Scores)
	}
	whole := slices.Clone(config.Plugins)
	// A user's plugin that is named for its score would mislead if its filter were left out.
	stock := builtin.Registry()
	for _, name := range slices.Sorted(maps.Keys(r.weights)) {
		if _, scored := config.Scores[name]; (scored || name == string(config.Strategy)) && stock[name] == nil && b.registry[name] != nil {
			whole = append(whole, name)
		}
	}
	for _, name := range whole {
		if b.registry[name] == nil {
			return b.sc.Errorf([]string{"scheduler", "plugins"}, "there is no plugin %q%s", name, input.Choices(name, slices.Sorted(maps.Keys(b.registry))))
		}
		plugin, err := b.make(name)
		if err != nil {
			return err
		}
		if _, weighed := config.Scores[name]; plugin.Scorer != nil && !weighed {
			r.weights[name] = max(1, r.weights[name])
		}
		// Even one with no filter is listed, so that it runs if all it has is a Tracker.
		if !slices.Contains(r.filters, name) {
			r.filters = append(r.filters, name)
		}
		if plugin.Permit != nil && !slices.Contains(r.permits, name) {
			r.permits = append(r.permits, name)
		}
	}
	return nil
}

func (b *builder) checkStrategy(name string) error {
	path := []string{"scheduler", "strategy"}
	if b.registry[name] == nil {
		stock, policies := builtin.Registry(), gpupolicy.Registry()
		offered := slices.DeleteFunc(slices.Sorted(maps.Keys(b.registry)), func(name string) bool { return stock[name] != nil && policies[name] == nil })
		return b.sc.Errorf(path, "%q is not a strategy or a plugin%s", name, input.Choices(name, append([]string{string(scenario.Spreadout), string(scenario.Binpack)}, offered...)))
	}
	switch plugin, err := b.make(name); {
	case err != nil:
		return err
	case plugin.Scorer == nil:
		return b.sc.Errorf(path, "%s does not score; to run it, list it in scheduler.plugins", name)
	case b.sc.Scheduler.Scores != nil:
		b.warn(b.sc.Errorf(path, "has no effect, since scheduler.scores replaces it").Error())
	}
	return nil
}
