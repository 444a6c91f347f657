package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/sim"
)

func runCommand() *cobra.Command {
	var from scenarioFlags
	var to outputFlags
	var extras output.RunExtras
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Simulate a scenario, and say what limited it",
		Long: "Simulate a scenario, which is a TOML file or the name of an example.\n" +
			"Prints a summary, and writes tables and plots to the output folder.",
		Example: "  ksim run burst\n  ksim run my.toml --set nodes.worker.count=50 --out results/fifty",
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := from.load(cmd, args[0])
			if err != nil {
				return err
			}
			to.defaultDir(cmd, in.Scenario.Name, in.Scenario)
			return run(cmd, in, to, extras)
		},
	}
	from.register(cmd)
	to.register(cmd)
	cmd.Flags().BoolVar(&extras.Probes, "probes", false, "also write the kubelets' start-up probes, and their plots")
	cmd.Flags().BoolVar(&extras.KubeletLogs, "kubelet-logs", false, "also write a kubelet log for each node that got a pod")
	return cmd
}

func run(cmd *cobra.Command, in sim.Input, to outputFlags, extras output.RunExtras) error {
	if to.SummaryOnly && (extras.Probes || extras.KubeletLogs) {
		return input.Errorf("--summary-only writes no probes and no kubelet logs; leave out one of the flags")
	}
	warnings, err := sim.Validate(in)
	if err != nil {
		return err
	}
	warnOfInput(cmd, warnings)

	bar := newProgress()
	result, err := output.Run(cmd.Context(), in, to.Options, extras, bar.showRun)
	bar.clear()
	if err != nil {
		return err
	}
	warnOfRuns(cmd, result.Warnings)
	if to.json {
		err = tables.WithOrigin(to.Origin, tables.WriteSummary)(cmd.OutOrStdout(), result)
	} else {
		_, err = fmt.Fprint(cmd.OutOrStdout(), summary.Run(in.Scenario, result, to.Dir))
	}
	if err != nil {
		return err
	}
	return reportUnmet(to.Origin.Origin().Expect)
}

func reportUnmet(expect []origin.Condition) error {
	var unmet strings.Builder
	for _, e := range expect {
		if !e.Held {
			fmt.Fprintf(&unmet, "\n  expected %s, but it is %s", e.Condition, e.Value)
		}
	}
	if unmet.Len() > 0 {
		return fmt.Errorf("%w, of those in the scenario's expect:%s", errUnmet, &unmet)
	}
	return nil
}
