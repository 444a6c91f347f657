package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/sim"
)

// newBench checks a scenario for a search, and shows the runs' progress on a line.
func newBench(cmd *cobra.Command, in sim.Input, line *progress) (*trial.Bench, error) {
	warnings, err := sim.Validate(in)
	if err != nil {
		return nil, err
	}
	warnOfInput(cmd, warnings)
	runDone := line.counter(0, func(runs int) string { return fmt.Sprint(runs, " runs done") })
	return &trial.Bench{Base: in, Open: originOf(cmd).Open, Done: runDone}, nil
}
