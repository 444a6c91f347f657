package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/scenario"
)

type pluginsKey struct{}

// withPlugins hands the program's own plugins to whichever command runs.
func withPlugins(ctx context.Context, extra []plugins.Registry) (context.Context, error) {
	own := plugins.Registry{}
	stock := builtin.Registry()
	for _, registry := range extra {
		for _, name := range slices.Sorted(maps.Keys(registry)) {
			// A name such as binpack is taken too, since as a strategy it means something else.
			_, namesAPlugin := scenario.Strategy(name).Plugin()
			if !namesAPlugin || stock[name] != nil || own[name] != nil {
				return nil, fmt.Errorf("this program cannot add a plugin named %q, since that is taken; "+
					"give it another name", name)
			}
			if registry[name] == nil {
				return nil, fmt.Errorf("this program adds the plugin %q with a nil factory", name)
			}
			own[name] = registry[name]
		}
	}
	return context.WithValue(ctx, pluginsKey{}, own), nil
}

func pluginsOf(ctx context.Context) plugins.Registry {
	own, _ := ctx.Value(pluginsKey{}).(plugins.Registry)
	return own
}
