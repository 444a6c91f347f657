package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/plan"
)

func planCommand() *cobra.Command {
	const mostSeeds = 1000
	var from scenarioFlags
	var to outputFlags
	var varies, wants []string
	var seeds int
	cmd := &cobra.Command{
		Use:     "plan SCENARIO --vary KEY=LOW..HIGH --want EXPR",
		Short:   "Find the smallest value of a key that meets a goal",
		Example: "  ksim plan daily-peak --vary nodes.worker.count=30..40 --want 'startup_p99_s < 5'",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(varies) != 1 || len(wants) == 0 {
				return input.Errorf("plan needs one --vary KEY=LOW..HIGH, " +
					"and a goal such as --want 'startup_p99_s < 5'")
			}
			if seeds < 1 || seeds > mostSeeds {
				return input.Errorf("--seeds must be from 1 to %d, not %d", mostSeeds, seeds)
			}
			values, err := plan.ParseRange(varies[0])
			if err != nil {
				return err
			}
			// The goal takes the place of the scenario's own expectations, and so gets their checks.
			var quoted []string
			for _, want := range wants {
				quoted = append(quoted, strconv.Quote(want))
			}
			goal := "expect=[" + strings.Join(quoted, ", ") + "]"
			from.sets = append(from.sets, goal)
			err = runPlan(cmd, args[0], from, to, values, seeds)
			return nameTypedFlags(err, strings.NewReplacer(
				"--set "+goal, "--want",
				"--set "+values.Key, "--vary "+values.Key,
			))
		},
	}
	from.register(cmd)
	to.register(cmd)
	cmd.Flags().StringArrayVar(&varies, "vary", nil, "search `KEY=LOW..HIGH`, in steps of the last digit given")
	cmd.Flags().StringArrayVar(&wants, "want", nil, "a condition, `EXPR`, that must hold on every seed (repeatable)")
	cmd.Flags().IntVar(&seeds, "seeds", 5, "run each value with `N` seeds, counting up from the scenario's")
	return cmd
}

// nameTypedFlags makes bad input name the flags that the user typed, and not the overrides that they became.
func nameTypedFlags(err error, flags *strings.Replacer) error {
	if _, isBadInput := errors.AsType[*input.Error](err); isBadInput {
		return input.Errorf("%s", flags.Replace(err.Error()))
	}
	return err
}

func runPlan(cmd *cobra.Command, name string, from scenarioFlags, to outputFlags, values plan.Range, seeds int) error {
	in, err := from.load(cmd, name)
	if err != nil {
		return err
	}
	to.defaultDir(cmd, in.Scenario.Name)
	bench, stop, err := newBench(cmd, in)
	if err != nil {
		return err
	}
	result, err := output.Plan(in.Scenario, to.Options, func() (*plan.Result, error) {
		return plan.Find(cmd.Context(), bench, values, seeds)
	})
	stop()
	if err != nil {
		return err
	}
	warn(cmd, result.Warnings)
	err = show(cmd, to, result, tables.WriteJSON, summary.Plan)
	if to.json && !result.Monotonic {
		warn(cmd, []string{summary.PlanAnswer(result)})
	}
	if err == nil && !result.Found() {
		return fmt.Errorf("%w by any value that was tried", errUnmet)
	}
	return err
}
