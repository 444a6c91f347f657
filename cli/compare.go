package cli

import (
	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/load"
)

func compareCommand() *cobra.Command {
	var from scenarioFlags
	var to outputFlags
	var varies []string
	var seeds int
	cmd := &cobra.Command{
		Use:   "compare SCENARIO",
		Short: "Compare values of one key, with error bars",
		Long: "Run a scenario with each value of one key, over the same seeds, and say for each\n" +
			"metric whether a value is better or worse than the first.",
		Example: "  ksim compare binpack-wins\n  ksim compare my.toml --vary scheduler.qps=50,100,200 --seeds 30",
		RunE: func(cmd *cobra.Command, args []string) error {
			vary, err := parseOneVary(varies)
			if err != nil {
				return err
			}
			base, err := from.loadScenario(cmd, args[0])
			if err != nil {
				return err
			}
			e, err := experiment.New(base, vary, seeds, load.FromDisk)
			if err != nil {
				return err
			}
			to.defaultDir(cmd, base.Scenario.Name)
			return runComparison(cmd, e, to)
		},
	}
	from.register(cmd)
	to.register(cmd)
	cmd.Flags().StringArrayVar(&varies, "vary", []string{"scheduler.strategy=binpack,spreadout"},
		"compare the values in `KEY=A,B,...` with the first")
	cmd.Flags().IntVar(&seeds, "seeds", 10, "run each value with `N` seeds, counting up from the scenario's")
	return cmd
}

func parseOneVary(varies []string) (experiment.Vary, error) {
	if len(varies) != 1 {
		return experiment.Vary{}, input.Errorf("compare takes one --vary, not %d; fix the other keys with --set",
			len(varies))
	}
	vary, err := experiment.ParseVary(varies[0])
	if err != nil {
		return vary, err
	}
	if len(vary.Values) < 2 {
		return vary, &input.Error{
			File:    "--vary " + varies[0],
			Problem: "needs at least two values, with a comma between them",
		}
	}
	return vary, nil
}

func runComparison(cmd *cobra.Command, e *experiment.Experiment, to outputFlags) error {
	warn(cmd, e.Warnings())

	seedDone, stop := newProgress().countSeeds(e.Seeds)
	result, err := output.Compare(cmd.Context(), e, to.Options, seedDone)
	stop()
	if err != nil {
		return err
	}
	err = show(cmd, to, result, tables.WriteComparisonSummary, summary.Compare)
	// These come last, where a long table cannot push them off the screen.
	warn(cmd, result.Warnings)
	return err
}
