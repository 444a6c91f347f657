package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/applimit"
	"github.com/ksim/ksim/sim/scenario"
)

// builder makes the plugins of one profile, each once.
type builder struct {
	*compiler
	// args holds a configuration file's arguments, by plugin.
	args      map[string]*scenario.Arguments
	instances map[string]plugins.Plugin
	// running holds those that the profile uses.
	running map[string]bool
}

func (c *compiler) newBuilder(args map[string]*scenario.Arguments) *builder {
	return &builder{compiler: c, args: args, instances: map[string]plugins.Plugin{}, running: map[string]bool{}}
}

// instantiate returns the profile's instance of a plugin, which it makes on the first call.
func (b *builder) instantiate(name string) (plugins.Plugin, error) {
	if plugin, done := b.instances[name]; done {
		return plugin, nil
	}
	if b.registry[name] == nil {
		path := []string{"scheduler", "scores", name}
		return plugins.Plugin{}, b.sc.Errorf(path, "there is no such plugin%s", b.choices(name))
	}
	args := b.argumentsOf(name, b.args[name])
	env := b.env
	env.Args = args
	env.Strategy = nodeStrategy(b.sc)
	if storage, _ := storagePlugin(b.sc); name == storage {
		env.Strategy = StorageStrategy(b.sc)
	}
	plugin, err := b.registry[name](env)
	if _, blamesInput := errors.AsType[*input.Error](err); blamesInput {
		return plugin, err
	}
	if err != nil {
		return plugin, fmt.Errorf("plugin %s: %w", name, err)
	}
	b.instances[name] = plugin
	return plugin, args.checkRead()
}

// build applies the scenario's explicit weights, and makes the plugins.
func (b *builder) build(schedulerName string, r recipe) (profile Profile, err error) {
	sc := b.sc
	profile = Profile{Name: schedulerName, Gates: r.gates}
	if err := b.addNamed(&r); err != nil {
		return Profile{}, err
	}
	if storage, used := storagePlugin(sc); used && sc.Storage.Weight != nil {
		r.weights[storage] = *sc.Storage.Weight
	}
	if hasTrace(sc, scenario.FormatDLRM) { // The trace's limits hold whatever the model or the file.
		r.filters = appendMissing(r.filters, applimit.Name)
	}
	if r.preemption {
		b.running[preemptionPlugin] = true
		profile.Preemption, err = newPreemption(b.argumentsOf(preemptionPlugin, b.args[preemptionPlugin]))
		if err != nil {
			return Profile{}, err
		}
	}
	scorers := slices.Sorted(maps.Keys(r.weights))
	others := slices.Concat(r.permits, r.rankers, r.preemptors, r.reschedulers)
	for _, name := range slices.Concat(r.filters, scorers, others) {
		// A scorer of weight 0 does not run, but is still made, so that its name and arguments are checked.
		plugin, err := b.instantiate(name)
		if err != nil {
			return Profile{}, err
		}
		runs := r.weights[name] != 0 || slices.Contains(r.filters, name) || slices.Contains(others, name)
		if !runs || b.running[name] {
			continue
		}
		b.running[name] = true
		if plugin.Tracker != nil {
			profile.Trackers = append(profile.Trackers, plugin.Tracker)
		}
	}
	maps.Copy(b.used, b.running)
	profile.packing = b.checkPacking(r)

	for _, name := range r.filters {
		if filter := b.instances[name].Filter; filter != nil {
			profile.Filters = append(profile.Filters, Filter{filter, name})
		}
	}
	for _, name := range r.permits {
		profile.Permits = append(profile.Permits, b.instances[name].Permit)
	}
	for _, name := range scorers {
		switch scorer := b.instances[name].Scorer; {
		case scorer == nil:
			path := []string{"scheduler", "scores", name}
			return Profile{}, sc.Errorf(path, "this plugin only filters, so it takes no weight")
		case r.weights[name] > 0:
			profile.Scorers = append(profile.Scorers, Scorer{scorer, name, int64(r.weights[name])})
		}
	}
	err = b.buildSoleParts(&profile, r)
	return profile, err
}
