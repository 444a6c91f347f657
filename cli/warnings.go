package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/internal/output/summary"
)

type originKey struct{}

// originOf returns the notes on where the command's result comes from.
func originOf(cmd *cobra.Command) *origin.Notes {
	notes, _ := cmd.Context().Value(originKey{}).(*origin.Notes)
	return notes
}

// warn prints warnings, with the routine ones last and on one line.
func warn(cmd *cobra.Command, warnings []string) {
	for _, warning := range slices.Concat(origin.Split(warnings)) {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", summary.Printable(warning))
	}
}

// warnOfInput notes warnings for the result, and prints those that matter without waiting for the runs.
func warnOfInput(cmd *cobra.Command, warnings []string) {
	originOf(cmd).AddWarnings(warnings)
	notable, _ := origin.Split(warnings)
	warn(cmd, notable)
}

// warnOfRuns prints the runs' warnings, and then the routine ones that warnOfInput held back.
func warnOfRuns(cmd *cobra.Command, warnings []string) {
	warn(cmd, slices.Concat(warnings, originOf(cmd).Routine()))
}
