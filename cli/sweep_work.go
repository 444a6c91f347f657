package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/sweep"
	"github.com/ksim/ksim/internal/study/sweep/slurm"
)

// sweepWork is one call's share of a sweep.
type sweepWork struct {
	*sweepFlags
	cmd      *cobra.Command
	scenario string
	part     sweep.Shard

	// runs counts those of the part, finished or not.
	runs     int
	failures sweep.Failures
}

func (w *sweepWork) runAll(s *sweep.Sweep) error {
	result, err := output.Sweep(w.cmd.Context(), s, w.to.Options, w.finish)
	if err != nil {
		return err
	}
	err = show(w.cmd, w.to, result, tables.WriteSweepSummary, summary.Sweep)
	warn(w.cmd, result.Warnings)
	return errors.Join(err, w.name(s, result.Missing))
}

func (w *sweepWork) runShard(s *sweep.Sweep) error {
	store, err := s.Open(w.cmd.Context(), w.to.Dir)
	if err == nil {
		err = w.finish(store)
	}
	if err != nil {
		return err
	}
	if finished := w.runs - len(w.failures); w.to.json {
		err = tables.WriteShardSummary(w.cmd.OutOrStdout(), w.part, w.runs, finished)
	} else {
		_, err = fmt.Fprintf(w.cmd.OutOrStdout(), "Shard %d/%d has finished %d of its %d runs. Leave out --shard to merge.\n", w.part.Index, w.part.Count, finished, w.runs)
	}
	return errors.Join(err, w.name(s, slices.Sorted(maps.Keys(w.failures))))
}

// finish does the part's runs that have no result yet.
func (w *sweepWork) finish(store *sweep.Store) error {
	runs, finished, err := store.Unfinished(w.part)
	if err != nil {
		return err
	}
	if w.runs = len(runs) + finished; finished > 0 {
		w.say("%d of %d runs had already finished.", finished, w.runs)
	}
	if len(runs) == 0 {
		return nil
	}

	var mu sync.Mutex
	line := newProgress()
	ended := func() {
		mu.Lock()
		defer mu.Unlock()
		finished++
		line.show(fmt.Sprintf("%d of %d runs done", finished, w.runs))
	}
	ctx := w.cmd.Context()
	if w.slurm {
		var job *slurm.Job
		array := slurm.Array{Args: w.taskArgs(store.Sweep, w.scenario), Tasks: w.tasks, CPUs: w.parallel}
		if job, err = array.Submit(store, runs); err != nil {
			return err
		}
		w.say("Submitted Slurm job %s (tasks: %d, runs: %d). Ctrl-C cancels it.", job.ID, job.Tasks, len(runs))
		w.failures, err = job.Wait(ctx, ended)
	} else {
		w.failures, err = store.Simulate(ctx, runs, w.parallel, ended)
	}
	line.clear()
	if errors.Is(err, context.Canceled) {
		w.say("Finished runs stay in %s, and the same command resumes.", store.Dir)
	}
	return err
}

// name lists the runs that have no result, and returns an error if there are any.
func (w *sweepWork) name(s *sweep.Sweep, missing []int) error {
	if len(missing) == 0 {
		return nil
	}
	stack := ""
	for _, run := range missing {
		cause := w.failures[run]
		if cause == nil {
			cause = errors.New("its result was removed")
		}
		w.say("failed: %s: %v", s.Name(run), cause)
		if p, ok := errors.AsType[*sweep.PanicError](cause); ok && stack == "" {
			stack = "The first panic was in " + p.Stack
		}
	}
	fmt.Fprint(w.cmd.ErrOrStderr(), stack)
	return fmt.Errorf("%d of %d runs failed; the others are kept, and the same command tries these again", len(missing), w.runs)
}

func (w *sweepWork) say(format string, args ...any) {
	fmt.Fprintln(w.cmd.ErrOrStderr(), summary.Printable(fmt.Sprintf(format, args...)))
}
