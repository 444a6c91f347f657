// Package profile compiles a scenario's scheduling keys into the plugins that a
// run uses. It is the one place that knows how those keys combine: the model and
// the strategy give the defaults, a configuration file overrides those, and
// the scenario's explicit keys override that.
//
// Follows pkg/scheduler/apis/config/v1/default_plugins.go, v1.37, for the defaults and for how a file changes
// them, and pkg/scheduler/framework/runtime/framework.go for the order that multiPoint gives.
package profile

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/plugins"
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
	// These may be nil. The first profile's Ranker and Rescheduler serve them all.
	Ranker      plugins.Ranker
	Preemptor   plugins.Preemptor
	Rescheduler *Rescheduler
	// Percentage, if set, replaces scheduler.percentage_of_nodes_to_score.
	Percentage *int
	// Preemption is nil if the profile never preempts.
	Preemption *Preemption
	// Gates is set if scheduling gates hold pods back.
	Gates bool

	packing packing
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

// Rescheduler is a rescheduling plugin with its name and period.
type Rescheduler struct {
	plugins.Rescheduler
	Name   string
	Period time.Duration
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
	filters, permits                  []string
	rankers, preemptors, reschedulers []string
	weights                           map[string]int
	preemption, gates                 bool
}

// appendMissing adds a name to a list that lacks it.
func appendMissing(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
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

// warnOfKey warns about a key of the scenario.
func (c *compiler) warnOfKey(path []string, format string, args ...any) {
	c.warn(c.sc.Errorf(path, format, args...).Error())
}

// choices ends a message about a plugin that is not in the registry.
func (c *compiler) choices(name string) string {
	return input.Choices(name, slices.Sorted(maps.Keys(c.registry)))
}

// names lists the plugins that a file or a table may name.
func (c *compiler) names() []string {
	return append(slices.Sorted(maps.Keys(c.registry)), preemptionPlugin, gatesPlugin)
}

func (c *compiler) exists(plugin string) bool { return slices.Contains(c.names(), plugin) }

// Compile makes the profiles that a scenario asks for. The first also serves pods
// that name no scheduler. The policy may be nil. The warnings name what the
// configuration asks for in vain.
func Compile(
	env plugins.Env, policy *source.Policy, registry plugins.Registry,
) (profiles []Profile, warnings []string, err error) {
	c := newCompiler(env, registry)
	r := defaults(c.sc)
	if policy != nil {
		if err := c.applyPolicy(&r, policy); err != nil {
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
