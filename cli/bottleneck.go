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
			"Then lift the best one and repeat, which gives a ladder of changes.",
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
			to.defaultDir(cmd, in.Scenario.Name)
			bench, stop, err := newBench(cmd, in)
			if err != nil {
				return err
			}
			result, err := output.Bottleneck(in.Scenario, to.Options, func() (*bottleneck.Result, error) {
				return bottleneck.Find(cmd.Context(), bench, metric, steps)
			})
			stop()
			if err != nil {
				return err
			}
			warn(cmd, result.Warnings)
			return show(cmd, to, result, tables.WriteJSON, summary.Bottleneck)
		},
	}
	from.register(cmd)
	to.register(cmd)
	cmd.Flags().StringVar(&metric, "metric", "",
		"judge by metric `M` (default: pods_unstarted, startup_mean_s or cleanup_mean_s, to suit the run)")
	cmd.Flags().IntVar(&steps, "steps", 4, "climb at most `N` steps")
	return cmd
}
