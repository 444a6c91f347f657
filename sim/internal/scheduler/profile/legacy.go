package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/plugins/gpushare"
	"github.com/ksim/ksim/sim/plugins/legacy"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// legacyFilters adds the filters that no policy can switch off.
func legacyFilters(predicates ...string) []string {
	return slices.Concat([]string{"NodeReady"}, predicates, []string{gpushare.Name})
}

func legacyDefaults(strategy scenario.Strategy) recipe {
	r := recipe{
		filters: legacyFilters("PodFitsHostPorts", "PodFitsResources", "NoDiskConflict", "MatchNodeSelector", "HostName"),
		weights: map[string]int{"LeastRequestedPriority": 1, "BalancedResourceAllocation": 1, "SelectorSpreadPriority": 1},
	}
	if strategy == scenario.Binpack {
		r.weights = map[string]int{"MostRequestedPriority": 5, "SelectorSpreadPriority": 1}
	}
	return r
}

// idleRules are rules that a Policy often names, and that have nothing to act on here.
func idleRules() map[string]string {
	return map[string]string{"NoVolumeZoneConflict": "there are no zonal volumes", "ServiceSpreadingPriority": "there are no Services"}
}

// checkLists finds a rule in the wrong list, where it would do nothing.
func checkLists(policy *source.Policy) error {
	rules := legacy.Registry()
	isPriority := func(name string) bool {
		return strings.HasSuffix(name, "Priority") || name == "BalancedResourceAllocation"
	}
	for _, name := range policy.Predicates {
		if rules[name] != nil && isPriority(name) {
			return &input.Error{File: policy.File, Key: "predicates", Problem: fmt.Sprintf("%q is a priority; move it to priorities, with a weight", name)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(policy.Priorities)) {
		if rules[name] != nil && !isPriority(name) {
			return &input.Error{File: policy.File, Key: "priorities", Problem: fmt.Sprintf("%q is a predicate; move it to predicates", name)}
		}
	}
	return nil
}

// policyRules returns what a Policy may name: the rules of 2015 and the user's plugins, but none of today's.
func policyRules(registry plugins.Registry) []string {
	old, builtIn := legacy.Registry(), builtin.Registry()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), func(name string) bool { return builtIn[name] != nil && old[name] == nil })
}

// applyPolicy replaces the predicates and the priorities, each only if the policy lists them.
func (r *recipe) applyPolicy(sc *scenario.Scenario, policy *source.Policy, registry plugins.Registry) (warnings []string, err error) {
	if err := checkLists(policy); err != nil {
		return nil, err
	}
	warn := func(format string, args ...any) {
		warnings = append(warnings, policy.File+": "+fmt.Sprintf(format, args...))
	}
	known, priorities := policyRules(registry), slices.Sorted(maps.Keys(policy.Priorities))
	var lacking []string
	skip := func(name string) bool {
		switch why := idleRules()[name]; {
		case slices.Contains(sc.Scheduler.Ignore, name):
		case why != "":
			warn("%s has no effect, since %s", name, why)
		case !slices.Contains(known, name):
			lacking = append(lacking, name)
		default:
			return false
		}
		return true
	}
	if policy.Predicates != nil {
		r.filters = legacyFilters(slices.DeleteFunc(slices.Clone(policy.Predicates), skip)...)
	}
	if policy.Priorities != nil {
		r.weights = maps.Clone(policy.Priorities)
		for _, name := range priorities {
			if skip(name) {
				delete(r.weights, name)
			}
		}
		if sc.Scheduler.Scores != nil {
			warn("its priorities have no effect, since scheduler.scores replaces them")
		} else if name, alone := sc.Scheduler.Strategy.Plugin(); alone {
			warn("its priorities have no effect, since scheduler.strategy makes %s the only score", name)
		} else if sc.Scheduler.Strategy == scenario.Binpack {
			warn("its priorities replace those of scheduler.strategy, which has no effect")
		}
	}
	for _, url := range policy.Extenders {
		if !slices.Contains(sc.Scheduler.Ignore, url) {
			lacking = append(lacking, url)
		}
	}
	for _, name := range sc.Scheduler.Ignore {
		if !slices.Contains(slices.Concat(policy.Predicates, priorities, policy.Extenders), name) {
			warn("scheduler.ignore lists %q, which is not in this file", name)
		}
	}
	if len(policy.Unmodelled) > 0 {
		warn("not modelled, and so without effect: %s", strings.Join(policy.Unmodelled, ", "))
	}
	if len(lacking) > 0 {
		hint := ""
		if len(lacking) == 1 { // among several, it would be unclear which name is meant
			hint = input.Suggest(lacking[0], known)
		}
		return nil, &input.Error{File: policy.File, Problem: fmt.Sprintf(
			`model "v1.1" lacks these predicates, priorities or extenders; to run without them, set scheduler.ignore = [%s]%s`,
			quoted(slices.Concat(sc.Scheduler.Ignore, lacking)), hint)}
	}
	return warnings, nil
}

func quoted(names []string) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(texts, ", ")
}
