package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/internal/study/experiment"
)

type compareFlags struct {
	from   scenarioFlags
	to     outputFlags
	varies []string
	seeds  int
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare SCENARIO [SCENARIO...]",
		Short: "Compare values of one key, or whole files, with error bars",
		Long: "Run a scenario with each value of one key, or several scenarios, over the same seeds,\n" +
			"and say for each metric whether one is better or worse than the first.",
		Example: "  ksim compare binpack-wins\n" +
			"  ksim compare my.toml --vary scheduler.qps=50,100,200 --seeds 30\n" +
			"  ksim compare my.toml --vary scheduler.strategy=binpack,spreadout --vary nodes.worker.count=20,40\n" +
			"  ksim compare main.toml change.toml --fail-if-worse startup_p99_s",
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := f.experiment(cmd, args)
			if err != nil {
				return err
			}
			if err := compare.CheckGates(e, f.from.metrics); err != nil {
				return err
			}
			f.to.defaultDir(cmd, e.Base.Name, e.Scenarios()...)
			return f.run(cmd, e)
		},
	}
	f.from.register(cmd)
	cmd.Args = cobra.MinimumNArgs(1)
	f.to.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.varies, "vary", []string{"scheduler.strategy=binpack,spreadout"},
		"compare the values in `KEY=A,B,...` with the first; given again, or with several files, compare at each of them")
	flags.IntVar(&f.seeds, "seeds", 10, "run each value with `N` seeds, counting up from the scenario's")
	flags.StringArrayVar(&f.from.metrics, "fail-if-worse", nil,
		"exit 1 if `METRIC` is worse, or cannot be judged (repeatable)")
	return cmd
}

func (f *compareFlags) experiment(cmd *cobra.Command, names []string) (*experiment.Experiment, error) {
	if len(names) > 1 && !cmd.Flags().Changed("vary") {
		f.varies = nil
	}
	varies, err := f.parseVaries(len(names) > 1)
	if err != nil {
		return nil, err
	}
	var files []experiment.File
	for _, name := range names {
		in, err := f.from.loadScenario(cmd, name)
		if err != nil {
			return nil, err
		}
		files = append(files, experiment.File{Name: name, Input: in})
	}
	return experiment.NewComparison(cmd.Context(), files, varies, f.seeds, originOf(cmd).Open)
}

func (f *compareFlags) parseVaries(ofFiles bool) ([]experiment.Vary, error) {
	const others = "fix the other keys with --set, or use ksim sweep"
	switch {
	case ofFiles && len(f.varies) > 1:
		return nil, input.Errorf("a comparison of files takes one --vary, not %d; %s", len(f.varies), others)
	case len(f.varies) > 2:
		return nil, input.Errorf("compare takes one or two --vary, not %d; %s", len(f.varies), others)
	}
	var varies []experiment.Vary
	for i, text := range f.varies {
		vary, err := experiment.ParseVary(text)
		if err != nil {
			return nil, err
		}
		if i == 0 && !ofFiles && len(vary.Values) < 2 {
			return nil, &input.Error{File: "--vary " + text, Problem: "needs at least two values, with a comma between them"}
		}
		varies = append(varies, vary)
	}
	return varies, nil
}

func (f *compareFlags) run(cmd *cobra.Command, e *experiment.Experiment) error {
	warnOfInput(cmd, e.Warnings())

	seedDone, stop := newProgress().countSeeds(e.Seeds)
	result, err := output.Compare(cmd.Context(), e, f.from.metrics, f.to.Options, seedDone)
	stop()
	if err != nil {
		return err
	}
	err = show(cmd, f.to, result, tables.WriteComparisonSummary, summary.Compare)
	// These come last, where a long table cannot push them off the screen.
	warnOfRuns(cmd, result.Warnings)
	var failures []string
	for _, gate := range result.Gates {
		if gate.Doubt != "" {
			warn(cmd, []string{summary.Gate(gate)})
		} else if !gate.Passed {
			failures = append(failures, summary.Gate(gate))
		}
	}
	if err == nil && len(failures) > 0 {
		return fmt.Errorf("%w:\n%s", errUnmet, strings.Join(failures, "\n"))
	}
	return err
}
