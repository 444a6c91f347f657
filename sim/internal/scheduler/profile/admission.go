package profile

import (
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/plugins/queuepolicy"
	"github.com/ksim/ksim/sim/scenario"
)

// CompileAdmission makes the plugin that admission.policy names, with its [plugins] table.
// The built-in policies are in no registry, so that a program's own plugin may have the name of one.
func CompileAdmission(env plugins.Env, registry plugins.Registry) (plugin plugins.Plugin, warnings []string, err error) {
	name := string(env.Scenario.AdmissionPolicy())
	policies := queuepolicy.Registry()
	stock := builtin.Registry()
	for name, factory := range registry {
		if stock[name] == nil {
			policies[name] = factory
		}
	}
	path := []string{"admission", "policy"}
	if policies[name] == nil {
		offered := append(slices.Sorted(maps.Keys(policies)), string(scenario.Kueue), string(scenario.NoAdmission))
		return plugin, nil, env.Scenario.Errorf(path, "there is no such policy as %q%s", name, input.Choices(name, offered))
	}
	c := newCompiler(env, policies)
	plugin, err = c.newBuilder(nil).instantiate(name)
	if err == nil && plugin.Admission == nil {
		err = env.Scenario.Errorf(path, "the plugin %s admits no Jobs; to run it, list it in scheduler.plugins", name)
	}
	return plugin, c.warnings, err
}
