package cli

import (
	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/bottleneck"
)

func bottleneckCommand() *cobra.Command {
	var from scenarioFlags
	var to outputFlags
	var metric string
	var steps int
	cmd := &cobra.Command{
		Use:   "bottleneck SCENARIO",
		Short: "Find by experiment what to change first, and what comes next",
		Long: "Rerun a scenario with each limit relaxed alone, and rank the limits by what that gains.\n" +
			"Then lift the best one and repeat, which gives a ladder of changes,\n" +
			"and check that no backlog still grows after the last.",
		Example: "  ksim bottleneck burst\n  ksim bottleneck my.toml --metric startup_p99_s",
		RunE: func(cmd *cobra.Command, args []string) error {
			if steps < 1 {
				return input.Errorf("--steps must be at least 1, not %d", steps)
			}
			from.metrics = []string{metric}
			in, err := from.load(cmd, args[0])
			if err != nil {
				return err
			}
			to.defaultDir(cmd, in.Scenario.Name, in.Scenario)
			line := newProgress()
			line.plain = cmd.ErrOrStderr()
			bench, err := newBench(cmd, in, line)
			if err != nil {
				return err
			}
			result, err := output.Bottleneck(in.Scenario, to.Options, func() (*bottleneck.Result, error) {
				return bottleneck.Find(cmd.Context(), bench, bottleneck.Options{Metric: metric, Steps: steps, Say: line.say})
			})
			line.clear()
			if err != nil {
				return err
			}
			warnOfRuns(cmd, result.Warnings)
			return show(cmd, to, result, tables.WriteJSON, summary.Bottleneck)
		},
	}
	from.register(cmd)
	to.register(cmd)
	cmd.Flags().StringVar(&metric, "metric", "",
		"judge by metric `M` alone (default: one that suits the run, and then any backlog that is left)")
	cmd.Flags().IntVar(&steps, "steps", 8, "climb at most `N` steps")
	return cmd
}
