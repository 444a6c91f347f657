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
	// The plugins in whole run at every point that they implement. So does a user's
	// plugin that is named for its score, since it would mislead without its filter.
	whole := slices.Clone(config.Plugins)
	stock := builtin.Registry()
	for _, name := range slices.Sorted(maps.Keys(r.weights)) {
		_, inScores := config.Scores[name]
		isUsers := stock[name] == nil && b.registry[name] != nil
		if isUsers && (inScores || name == string(config.Strategy)) {
			whole = append(whole, name)
		}
	}
	for _, name := range whole {
		if b.registry[name] == nil {
			return b.sc.Errorf([]string{"scheduler", "plugins"}, "there is no plugin %q%s", name, b.choices(name))
		}
		plugin, err := b.instantiate(name)
		if err != nil {
			return err
		}
		if plugin.Admission != nil && name != string(b.sc.AdmissionPolicy()) {
			b.warnOfKey([]string{"scheduler", "plugins"}, "%s admits no Jobs unless admission.policy names it", name)
		}
		if _, weighed := config.Scores[name]; plugin.Scorer != nil && !weighed {
			r.weights[name] = max(1, r.weights[name])
		}
		// Even one with no filter is listed, so that it runs if all it has is a Tracker.
		r.filters = appendMissing(r.filters, name)
		if plugin.Permit != nil {
			r.permits = appendMissing(r.permits, name)
		}
		for _, part := range r.soleParts() {
			part.offer(name, plugin)
		}
	}
	return nil
}

// checkStrategy refuses a scheduler.strategy that names no scoring plugin.
func (b *builder) checkStrategy(name string) error {
	path := []string{"scheduler", "strategy"}
	if b.registry[name] == nil {
		stock, policies := builtin.Registry(), gpupolicy.Registry()
		offered := []string{string(scenario.Spreadout), string(scenario.Binpack)}
		for _, plugin := range slices.Sorted(maps.Keys(b.registry)) {
			if stock[plugin] == nil || policies[plugin] != nil {
				offered = append(offered, plugin)
			}
		}
		return b.sc.Errorf(path, "%q is not a strategy or a plugin%s", name, input.Choices(name, offered))
	}
	plugin, err := b.instantiate(name)
	switch {
	case err != nil:
		return err
	case plugin.Scorer == nil:
		return b.sc.Errorf(path, "%s does not score; to run it, list it in scheduler.plugins", name)
	case b.sc.Scheduler.Scores != nil:
		b.warnOfKey(path, "has no effect, since scheduler.scores replaces it")
	}
	return nil
}
