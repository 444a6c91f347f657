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

// inertRules are rules that a Policy often names, and that have nothing to act on here.
func inertRules() map[string]string {
	return map[string]string{
		"NoVolumeZoneConflict":     "there are no zonal volumes",
		"ServiceSpreadingPriority": "there are no Services",
	}
}

// checkLists finds a rule in the wrong list, where it would do nothing.
func checkLists(policy *source.Policy) error {
	rules := legacy.Registry()
	isPriority := func(name string) bool {
		return strings.HasSuffix(name, "Priority") || name == "BalancedResourceAllocation"
	}
	for _, name := range policy.Predicates {
		if rules[name] != nil && isPriority(name) {
			problem := fmt.Sprintf("%q is a priority; move it to priorities, with a weight", name)
			return &input.Error{File: policy.File, Key: "predicates", Problem: problem}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(policy.Priorities)) {
		if rules[name] != nil && !isPriority(name) {
			problem := fmt.Sprintf("%q is a predicate; move it to predicates", name)
			return &input.Error{File: policy.File, Key: "priorities", Problem: problem}
		}
	}
	return nil
}

// policyRules returns what a Policy may name: the rules of 2015 and the user's plugins, but none of today's.
func policyRules(registry plugins.Registry) []string {
	old, builtIn := legacy.Registry(), builtin.Registry()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), func(name string) bool {
		return builtIn[name] != nil && old[name] == nil
	})
}

// applyPolicy replaces the predicates and the priorities of a recipe, each only if the policy lists them.
func (c *compiler) applyPolicy(r *recipe, policy *source.Policy) error {
	if err := checkLists(policy); err != nil {
		return err
	}
	known := policyRules(c.registry)
	priorities := slices.Sorted(maps.Keys(policy.Priorities))
	var lacking []string
	// runnable drops the rules that are ignored, that would do nothing, or that ksim lacks.
	runnable := func(rules []string) (kept []string) {
		for _, name := range rules {
			switch why := inertRules()[name]; {
			case c.ignores(name):
			case why != "":
				c.warnOfPolicy(policy, "%s has no effect, since %s", name, why)
			case !slices.Contains(known, name):
				lacking = append(lacking, name)
			default:
				kept = append(kept, name)
			}
		}
		return kept
	}
	if policy.Predicates != nil {
		r.filters = legacyFilters(runnable(policy.Predicates)...)
	}
	if policy.Priorities != nil {
		r.weights = map[string]int{}
		for _, name := range runnable(priorities) {
			r.weights[name] = policy.Priorities[name]
		}
		c.warnOfRivalScores(policy)
	}
	for _, url := range policy.Extenders {
		if !c.ignores(url) {
			lacking = append(lacking, url)
		}
	}
	for _, name := range c.sc.Scheduler.Ignore {
		if !slices.Contains(slices.Concat(policy.Predicates, priorities, policy.Extenders), name) {
			c.warnOfPolicy(policy, "scheduler.ignore lists %q, which is not in this file", name)
		}
	}
	if len(policy.Unmodelled) > 0 {
		c.warnOfPolicy(policy, "%s: %s", unmodelled, strings.Join(policy.Unmodelled, ", "))
	}
	if len(lacking) == 0 {
		return nil
	}
	hint := ""
	if len(lacking) == 1 { // among several, it would be unclear which name is meant
		hint = input.Suggest(lacking[0], known)
	}
	const problem = `model "v1.1" lacks these predicates, priorities or extenders; ` +
		"to run without them, set scheduler.ignore = [%s]%s"
	ignore := quoted(slices.Concat(c.sc.Scheduler.Ignore, lacking))
	return &input.Error{File: policy.File, Problem: fmt.Sprintf(problem, ignore, hint)}
}

// warnOfRivalScores says which has its way when both a policy and the scenario's keys choose the scores.
func (c *compiler) warnOfRivalScores(policy *source.Policy) {
	name, alone := c.sc.Scheduler.Strategy.Plugin()
	switch {
	case c.sc.Scheduler.Scores != nil:
		c.warnOfPolicy(policy, "its priorities have no effect, since scheduler.scores replaces them")
	case alone:
		c.warnOfPolicy(policy, "its priorities have no effect, since scheduler.strategy makes %s the only score", name)
	case c.sc.Scheduler.Strategy == scenario.Binpack:
		c.warnOfPolicy(policy, "its priorities replace those of scheduler.strategy, which has no effect")
	}
}

func (c *compiler) warnOfPolicy(policy *source.Policy, format string, args ...any) {
	c.warn(policy.File + ": " + fmt.Sprintf(format, args...))
}

func quoted(names []string) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = fmt.Sprintf("%q", name)
	}
	return strings.Join(texts, ", ")
}
