package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/sweep"
	"github.com/ksim/ksim/sim/scenario"
)

// outputFlags are shared by the commands that write a folder.
type outputFlags struct {
	output.Options
	json bool
}

func (f *outputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Dir, "out", "", "write to `DIR` (default results/NAME)")
	flags.TextVar(&f.Format, "format", tables.CSV, "write tables in `FORMAT`, csv or parquet")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON, and nothing else, on standard output")
	flags.Var(&f.Plots, "plots", "draw plots in `FORMATS`: any of png, svg and pdf, which is one column of a paper wide")
	flags.BoolVar(&f.NoPlots, "no-plots", false, "draw no plots")
	flags.BoolVar(&f.SummaryOnly, "summary-only", false, "write only summary.json")
}

// defaultDir fills in --out, and the origin, for the result of some scenarios. It comes after all input is read.
// It warns if the folder holds a sweep's runs, which no other result replaces.
func (f *outputFlags) defaultDir(cmd *cobra.Command, name string, scenarios ...*scenario.Scenario) {
	f.Origin = originOf(cmd)
	if f.Dir == "" {
		usual := filepath.Join("results", folder.SafeName(name))
		f.Dir = usual
		if f.WouldLoseInput(scenarios...) {
			f.Dir += "-" + cmd.Name()
			warn(cmd, []string{"the result goes to " + f.Dir + ", since the command reads what is in " + usual})
		}
	}
	if runs, exists := sweep.Kept(f.Dir); exists && cmd.Name() != "sweep" {
		warn(cmd, []string{runs + " is no part of this result: it is kept so that an earlier sweep can resume"})
	}
}

// show prints a result: as JSON with --json, and else in words.
func show[R any](
	cmd *cobra.Command, to outputFlags, result R,
	asJSON func(io.Writer, R) error, inWords func(result R, dir string) string,
) error {
	if to.json {
		return tables.WithOrigin(to.Origin, asJSON)(cmd.OutOrStdout(), result)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), inWords(result, to.Dir))
	return err
}
