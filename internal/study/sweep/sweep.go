// Package sweep runs a grid of variants, and keeps each run's result in a file of
// its own, so that the work can be split up, killed and resumed.
package sweep

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim"
)

// maxRuns bounds the number of files in one folder.
const maxRuns = 100_000

// Sweep is a grid that is known to be valid. Its runs are numbered from 0: every
// seed of the first variant, then those of the next.
type Sweep struct {
	*experiment.Experiment
	// Say tells the user what is being done about the runs of another build.
	Say      func(string)
	identity identity
	build    build
	// wanted lists the metrics to show. If it is empty, those that vary are shown.
	wanted []string
	// simulate does one run. Tests replace it, to stand for a build with another model.
	simulate func(*experiment.Variant, context.Context, int64) (*sim.Result, error)
}

// New checks every variant, and the names of the metrics to show.
func New(ctx context.Context, base sim.Input, varies []experiment.Vary, seeds int, metrics []string) (*Sweep, error) {
	if len(varies) == 0 {
		return nil, input.Errorf("sweep needs at least one --vary, such as --vary scheduler.qps=50,100,200")
	}
	runs := float64(seeds) // An int could overflow.
	for _, vary := range varies {
		runs *= float64(len(vary.Values))
	}
	if runs > maxRuns {
		return nil, input.Errorf("the grid has %.0f runs, and the most is %d; use fewer values or --seeds", runs, maxRuns)
	}
	files := digests{}
	e, err := experiment.NewGrid(ctx, base, varies, seeds, files.open)
	if err != nil {
		return nil, err
	}
	s := &Sweep{Experiment: e, Say: func(string) {}, wanted: metrics, simulate: (*experiment.Variant).Simulate}
	if err := s.checkWanted(); err != nil {
		return nil, err
	}
	s.identity, err = identify(e, files)
	if err != nil {
		return nil, err
	}
	s.build, err = thisBuild(s.pluginMetrics())
	return s, err
}

// Runs counts the runs of the whole grid.
func (s *Sweep) Runs() int { return len(s.Variants) * s.Seeds }

func (s *Sweep) variant(run int) *experiment.Variant { return &s.Variants[run/s.Seeds] }

func (s *Sweep) seed(run int) int64 { return s.Base.Seed + int64(run%s.Seeds) }

// Name says which run has a number.
func (s *Sweep) Name(run int) string {
	return fmt.Sprintf("run %d (%s, seed %d)", run, strings.Join(s.variant(run).Settings, " "), s.seed(run))
}

// Shard is every Count-th run, from the run Index on.
type Shard struct{ Index, Count int }

// Whole is the shard that has every run.
var Whole = Shard{0, 1}

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, errIndex := strconv.Atoi(before)
	count, errCount := strconv.Atoi(after)
	if errIndex != nil || errCount != nil || index < 0 || index >= count {
		return Shard{}, &input.Error{File: "--shard " + text, Problem: "must be I/N with I from 0 to N-1, such as 0/4"}
	}
	return Shard{index, count}, nil
}
