// Package profile compiles a scenario's scheduling keys into the plugins that a
// run uses. It is the one place that knows how those keys combine: the model and
// the strategy give the defaults, a configuration file overrides those, and
// the scenario's explicit keys override that.
package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/applimit"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Profile is one scheduler's filters, in order, and its other plugins.
type Profile struct {
	// Name is what pods give as their schedulerName.
	Name     string
	Filters  []Filter
	Scorers  []Scorer
	Trackers []plugins.Tracker
	Permits  []plugins.Permit
	// Percentage, if set, replaces scheduler.percentage_of_nodes_to_score.
	Percentage *int
	// Preemption is nil if the profile never preempts.
	Preemption *Preemption
	// Gates is set if scheduling gates hold pods back.
	Gates bool
}

// Filter is a filtering plugin with its name.
type Filter struct {
	plugins.Filter
	Name string
}

// Scorer is a scoring plugin with its name and weight.
type Scorer struct {
	plugins.Scorer
	Name   string
	Weight int64
}

// Preemption says how many candidate nodes are enough: the larger of a percentage and a number.
type Preemption struct {
	MinPercentage int `key:"minCandidateNodesPercentage" default:"10" min:"0" max:"100"`
	MinNodes      int `key:"minCandidateNodesAbsolute" default:"100" min:"0"`
}

// The plugins whose work the scheduler does itself.
const (
	preemptionPlugin = "DefaultPreemption"
	gatesPlugin      = "SchedulingGates"
)

const unmodelled = "not modelled, and so without effect"

// recipe is a profile by the names of its plugins.
type recipe struct {
	filters, permits  []string
	weights           map[string]int
	preemption, gates bool
}

// compiler is what the profiles of one run share.
type compiler struct {
	env      plugins.Env
	sc       *scenario.Scenario
	registry plugins.Registry
	config   *source.SchedulerConfig
	// used holds the plugins that some profile runs.
	used     map[string]bool
	warnings []string
}

func newCompiler(env plugins.Env, registry plugins.Registry) *compiler {
	return &compiler{env: env, sc: env.Scenario, registry: registry, used: map[string]bool{}}
}

// warn leaves out what another profile has already said.
func (c *compiler) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
}

func (c *compiler) names() []string {
	return append(slices.Sorted(maps.Keys(c.registry)), preemptionPlugin, gatesPlugin)
}

func (c *compiler) exists(plugin string) bool { return slices.Contains(c.names(), plugin) }

// Compile makes the profiles that a scenario asks for. The first also serves pods
// that name no scheduler. The policy may be nil. The warnings name what the
// configuration asks for in vain.
func Compile(env plugins.Env, policy *source.Policy, registry plugins.Registry) (profiles []Profile, warnings []string, err error) {
	c := newCompiler(env, registry)
	r := defaults(c.sc)
	if policy != nil {
		if c.warnings, err = r.applyPolicy(c.sc, policy, registry); err != nil {
			return nil, nil, err
		}
	}
	profile, err := c.newBuilder(nil).build(corev1.DefaultSchedulerName, r)
	if err != nil {
		return nil, nil, err
	}
	err = c.checkTables()
	return []Profile{profile}, c.warnings, err
}

// builder makes the plugins of one profile, each once.
type builder struct {
	*compiler
	// args holds a configuration file's arguments, by plugin.
	args map[string]*scenario.Arguments
	made map[string]plugins.Plugin
	// running holds those that the profile uses.
	running map[string]bool
}

func (c *compiler) newBuilder(args map[string]*scenario.Arguments) *builder {
	return &builder{compiler: c, args: args, made: map[string]plugins.Plugin{}, running: map[string]bool{}}
}

func (b *builder) make(name string) (plugins.Plugin, error) {
	if plugin, done := b.made[name]; done {
		return plugin, nil
	}
	if b.registry[name] == nil {
		return plugins.Plugin{}, b.sc.Errorf([]string{"scheduler", "scores", name}, "there is no such plugin%s", input.Choices(name, slices.Sorted(maps.Keys(b.registry))))
	}
	env, args := b.env, b.argumentsOf(name, b.args[name])
	env.Args, env.Strategy = args, nodeStrategy(b.sc)
	if storage, _ := storagePlugin(b.sc); name == storage {
		env.Strategy = StorageStrategy(b.sc)
	}
	plugin, err := b.registry[name](env)
	if _, placed := errors.AsType[*input.Error](err); placed {
		return plugin, err
	} else if err != nil {
		return plugin, fmt.Errorf("plugin %s: %w", name, err)
	}
	b.made[name] = plugin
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
	if hasTrace(sc, scenario.FormatDLRM) && !slices.Contains(r.filters, applimit.Name) { // whatever the model or the file
		r.filters = append(r.filters, applimit.Name)
	}
	if r.preemption {
		b.running[preemptionPlugin] = true
		if profile.Preemption, err = newPreemption(b.argumentsOf(preemptionPlugin, b.args[preemptionPlugin])); err != nil {
			return Profile{}, err
		}
	}

	scorers := slices.Sorted(maps.Keys(r.weights))
	for _, name := range slices.Concat(r.filters, scorers, r.permits) {
		plugin, err := b.make(name)
		if err != nil {
			return Profile{}, err
		}
		if b.running[name] || r.weights[name] == 0 && !slices.Contains(r.filters, name) && !slices.Contains(r.permits, name) {
			continue
		}
		if b.running[name] = true; plugin.Tracker != nil {
			profile.Trackers = append(profile.Trackers, plugin.Tracker)
		}
	}
	maps.Copy(b.used, b.running)
	b.warnOfIdleStrategy(r)

	for _, name := range r.filters {
		if filter := b.made[name].Filter; filter != nil {
			profile.Filters = append(profile.Filters, Filter{filter, name})
		}
	}
	for _, name := range r.permits {
		profile.Permits = append(profile.Permits, b.made[name].Permit)
	}
	for _, name := range scorers {
		switch scorer := b.made[name].Scorer; {
		case scorer == nil:
			return Profile{}, sc.Errorf([]string{"scheduler", "scores", name}, "this plugin only filters, so it takes no weight")
		case r.weights[name] > 0:
			profile.Scorers = append(profile.Scorers, Scorer{scorer, name, int64(r.weights[name])})
		}
	}
	return profile, nil
}
