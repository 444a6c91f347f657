package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/sweep"
	"github.com/ksim/ksim/internal/study/sweep/slurm"
)

// sweepWork is the part of a sweep that one process does: a shard, or the whole.
type sweepWork struct {
	*sweepFlags
	cmd      *cobra.Command
	scenario string
	shard    sweep.Shard

	// runs counts those of the shard, finished or not.
	runs     int
	failures sweep.Failures
}

func (w *sweepWork) runAll(s *sweep.Sweep) error {
	result, err := output.Sweep(w.cmd.Context(), s, w.to.Options, w.finish)
	if err != nil {
		return err
	}
	err = show(w.cmd, w.to, result, tables.WriteSweepSummary, summary.Sweep)
	warnOfRuns(w.cmd, result.Warnings)
	return errors.Join(err, w.reportMissing(s, result.Missing))
}

func (w *sweepWork) runShard(s *sweep.Sweep) error {
	store, err := s.Open(w.cmd.Context(), w.to.Dir)
	if err != nil {
		return err
	}
	if err := w.finish(store); err != nil {
		return err
	}
	finished := w.runs - len(w.failures)
	if w.to.json {
		err = tables.WriteShardSummary(w.cmd.OutOrStdout(), w.shard, w.runs, finished)
	} else {
		_, err = fmt.Fprintf(w.cmd.OutOrStdout(),
			"Shard %d/%d has finished %d of its %d runs. Leave out --shard to merge.\n",
			w.shard.Index, w.shard.Count, finished, w.runs)
	}
	return errors.Join(err, w.reportMissing(s, slices.Sorted(maps.Keys(w.failures))))
}

// finish does the shard's runs that have no result yet.
func (w *sweepWork) finish(store *sweep.Store) error {
	runs, finished, err := store.Unfinished(w.shard)
	if err != nil {
		return err
	}
	w.runs = len(runs) + finished
	if finished > 0 {
		w.say("%d of %d runs had already finished.", finished, w.runs)
	}
	if len(runs) == 0 {
		return nil
	}

	line := newProgress()
	ended := line.counter(finished, func(done int) string { return fmt.Sprintf("%d of %d runs done", done, w.runs) })
	if w.slurm {
		w.failures, err = w.runOnSlurm(store, runs, ended)
	} else {
		w.failures, err = store.Simulate(w.cmd.Context(), runs, w.parallel, ended)
	}
	line.clear()
	if errors.Is(err, context.Canceled) {
		w.say("Finished runs stay in %s, and the same command resumes.", store.Dir)
	}
	return err
}

func (w *sweepWork) runOnSlurm(store *sweep.Store, runs []int, ended func()) (sweep.Failures, error) {
	array := slurm.Array{Args: w.taskArgs(store.Sweep, w.scenario), Tasks: w.tasks, CPUs: w.parallel}
	job, err := array.Submit(store, runs)
	if err != nil {
		return nil, err
	}
	w.say("Submitted Slurm job %s (tasks: %d, runs: %d). Ctrl-C cancels it.", job.ID, job.Tasks, len(runs))
	return job.Wait(w.cmd.Context(), ended)
}

// reportMissing lists the runs that have no result, and returns an error if there are any.
func (w *sweepWork) reportMissing(s *sweep.Sweep, missing []int) error {
	if len(missing) == 0 {
		return nil
	}
	var stack, lastDetails string
	for _, run := range missing {
		cause := w.failures[run]
		if cause == nil {
			cause = errors.New("its result was removed")
		}
		problem, details, _ := strings.Cut(cause.Error(), "\n")
		w.say("failed: %s: %s", s.Name(run), problem)
		// Further lines, such as the calls of a plugin that panicked, are not repeated for each run.
		if details != "" && details != lastDetails {
			fmt.Fprintln(w.cmd.ErrOrStderr(), printableLines(details))
			lastDetails = details
		}
		if p, ok := errors.AsType[*sweep.PanicError](cause); ok && stack == "" {
			stack = "The first panic was in " + p.Stack
		}
	}
	fmt.Fprint(w.cmd.ErrOrStderr(), stack)
	return fmt.Errorf("%d of %d runs failed; the others are kept, and the same command tries these again",
		len(missing), w.runs)
}

func (w *sweepWork) say(format string, args ...any) {
	fmt.Fprintln(w.cmd.ErrOrStderr(), summary.Printable(fmt.Sprintf(format, args...)))
}
