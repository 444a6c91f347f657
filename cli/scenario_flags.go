package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/scenarios"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

// scenarioFlags are shared by the commands that take a scenario.
type scenarioFlags struct {
	seed int64
	sets []string
	// metrics holds the values of --metric or --fail-if-worse, in the commands that have it.
	metrics []string
}

func (f *scenarioFlags) register(cmd *cobra.Command) {
	cmd.Args = cobra.ExactArgs(1)
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenarios.Names(), cobra.ShellCompDirectiveDefault)
	cmd.Flags().Int64Var(&f.seed, "seed", 0, "use seed `N` instead of the scenario's")
	cmd.Flags().StringArrayVar(&f.sets, "set", nil,
		"override a scenario key with `KEY=VALUE`, such as nodes.worker.count=50 (repeatable)")
}

// load reads a scenario and the files that it names.
func (f *scenarioFlags) load(cmd *cobra.Command, name string) (sim.Input, error) {
	in, err := f.loadScenario(cmd, name)
	if err != nil {
		return in, err
	}
	loaded, err := unlessInterrupted(cmd.Context(), func() (sim.Input, error) {
		return load.Input(in.Scenario, originOf(cmd).Open)
	})
	loaded.Plugins = in.Plugins
	return loaded, err
}

// loadScenario reads a scenario, from a file or else from the examples, but not its traces.
func (f *scenarioFlags) loadScenario(cmd *cobra.Command, name string) (sim.Input, error) {
	sets := f.sets
	if cmd.Flags().Changed("seed") {
		sets = append(slices.Clip(sets), fmt.Sprint("seed=", f.seed))
	}
	in := sim.Input{Plugins: pluginsOf(cmd.Context())}
	info, err := os.Stat(name)
	isFile := err == nil && !info.IsDir()
	switch {
	case !isFile && slices.Contains(scenarios.Names(), name):
		if len(f.sets) > 0 {
			// An example's expectations describe it as it is, and a change is meant to break them.
			sets = append([]string{"expect=[]"}, sets...)
		}
		in.Scenario, err = scenario.LoadFS(scenarios.Files(), name+".toml", sets...)
	case errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`):
		hint := input.Choices(name, scenarios.Names())
		if _, err := os.Stat(name + ".toml"); err == nil {
			hint = fmt.Sprintf("; did you mean %q?", name+".toml")
		}
		err = input.Errorf("there is no file or example %q%s", name, cmp.Or(hint, "; ksim examples lists them"))
	default:
		in.Scenario, err = scenario.Load(name, sets...)
	}
	if err == nil {
		originOf(cmd).AddScenario(in.Scenario, f.sets)
		in.Scenario, err = f.nameMetrics(in.Scenario)
	}
	return in, err
}

// nameMetrics adds to import.metrics those of imported controllers that --metric names.
func (f *scenarioFlags) nameMetrics(sc *scenario.Scenario) (*scenario.Scenario, error) {
	named := catalog.OfControllers(f.metrics)
	if sc.Import == nil || len(named) == 0 {
		return sc, nil
	}
	names := slices.Clone(sc.Import.Metrics)
	for _, metric := range named {
		names = append(names, metric.FullName)
	}
	slices.Sort(names)
	list, _ := json.Marshal(slices.Compact(names)) // A list of texts in JSON is one in TOML too.
	return sc.With("import.metrics=" + string(list))
}
