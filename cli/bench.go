package cli

import (
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
)

// newBench checks a scenario for a search, and shows the runs' progress until stop is called.
func newBench(cmd *cobra.Command, in sim.Input) (bench *trial.Bench, stop func(), err error) {
	warnings, err := sim.Validate(in)
	if err != nil {
		return nil, nil, err
	}
	warn(cmd, warnings)
	var drawing sync.Mutex
	bar, runs := newProgress(), 0
	return &trial.Bench{Base: in, Open: load.FromDisk, Done: func() {
		drawing.Lock()
		defer drawing.Unlock()
		runs++
		bar.show(fmt.Sprint(runs, " runs done"))
	}}, bar.clear, nil
}
