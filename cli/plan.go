package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/plan"
)

func planCommand() *cobra.Command {
	var from scenarioFlags
	var to outputFlags
	var asked planFlags
	cmd := &cobra.Command{
		Use:   "plan SCENARIO --vary KEY=LOW..HIGH [--vary KEY=A,B,...] --want EXPR [--minimize METRIC]",
		Short: "Find the smallest value of a key, or the cheapest combination, that meets a goal",
		Example: `  ksim plan daily-peak --vary nodes.worker.count=30..40 --want 'startup_p99_s < 5'
  ksim plan daily-peak --vary nodes.worker.count=15..55 --want 'startup_p99_s < 5' \
    --vary 'nodes.worker={cpu=16,price=0.77},{cpu=32,price=1.5}' --minimize billed_cost`,
		RunE: func(cmd *cobra.Command, args []string) error {
			question, err := asked.question(cmd)
			if err != nil {
				return err
			}
			// The goal takes the place of the scenario's own expectations, and so gets their checks.
			goal := plan.Expect(asked.wants)
			from.sets = append(from.sets, goal)
			typed := []string{"--set " + goal, "--want"}
			for _, key := range question.Space.Keys() {
				typed = append(typed, "--set "+key+"=", "--vary "+key+"=")
			}
			return nameTypedFlags(runPlan(cmd, args[0], from, to, question), strings.NewReplacer(typed...))
		},
	}
	from.register(cmd)
	to.register(cmd)
	asked.register(cmd)
	return cmd
}

// planFlags say what a plan is to find.
type planFlags struct {
	varies, wants []string
	minimize      string
	seeds         int
}

func (f *planFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.varies, "vary", nil,
		"search `KEY=LOW..HIGH`, in steps of the last digit given, or try each of KEY=A,B,... (at most twice)")
	flags.StringArrayVar(&f.wants, "want", nil, "a condition, `EXPR`, that must hold on every seed (repeatable)")
	flags.StringVar(&f.minimize, "minimize", "",
		"rank what meets the goal by the mean of `METRIC` (with two --vary, default billed_cost)")
	flags.IntVar(&f.seeds, "seeds", 5, "run each value with `N` seeds, counting up from the scenario's")
}

func (f *planFlags) question(cmd *cobra.Command) (plan.Question, error) {
	const mostSeeds = 1000
	switch {
	case len(f.varies) == 0 || len(f.wants) == 0:
		return plan.Question{}, input.Errorf("plan needs one --vary KEY=LOW..HIGH, " +
			"and a goal such as --want 'startup_p99_s < 5'")
	case f.seeds < 1 || f.seeds > mostSeeds:
		return plan.Question{}, input.Errorf("--seeds must be from 1 to %d, not %d", mostSeeds, f.seeds)
	case f.minimize == "" && cmd.Flags().Changed("minimize"):
		return plan.Question{}, input.Errorf("--minimize needs a metric, such as billed_cost")
	}
	space, err := plan.ParseSpace(f.varies)
	if err != nil {
		return plan.Question{}, err
	}
	question := plan.Question{Space: space, Minimize: f.minimize, Seeds: f.seeds}
	switch {
	case f.minimize != "":
	case len(f.varies) == 2:
		question.Minimize = "billed_cost"
	case !space.HasRange():
		return plan.Question{}, &input.Error{
			File:    "--vary " + f.varies[0],
			Problem: "must be KEY=LOW..HIGH; to choose from a list, add a metric, such as --minimize billed_cost",
		}
	}
	return question, nil
}

// nameTypedFlags makes bad input name the flags that the user typed, and not the overrides that they became.
func nameTypedFlags(err error, flags *strings.Replacer) error {
	if _, isBadInput := errors.AsType[*input.Error](err); isBadInput {
		return input.Errorf("%s", flags.Replace(err.Error()))
	}
	return err
}

func runPlan(cmd *cobra.Command, name string, from scenarioFlags, to outputFlags, question plan.Question) error {
	in, err := from.load(cmd, name)
	if err != nil {
		return err
	}
	line := newProgress()
	bench, err := newBench(cmd, in, line)
	if err != nil {
		return err
	}
	find, err := plan.Prepare(cmd.Context(), bench, question)
	if err != nil {
		return err
	}
	to.defaultDir(cmd, in.Scenario.Name, in.Scenario)
	result, err := output.Plan(in.Scenario, to.Options, find)
	line.clear()
	if err != nil {
		return err
	}
	warnOfRuns(cmd, result.Warnings)
	err = show(cmd, to, result, tables.WriteJSON, summary.Plan)
	if to.json && (!result.Monotonic || !result.Found()) {
		warn(cmd, summary.PlanAnswer(result))
	}
	switch {
	case err != nil || result.Found():
		return err
	case result.Unmet == nil:
		return fmt.Errorf("%w by any value for which %s is not null", errUnmet, question.Minimize)
	}
	return fmt.Errorf("%w by any value that was tried", errUnmet)
}
