package slurm

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/study/sweep"
)

const (
	// The pause between two polls grows, to spare Slurm's controller and the file system.
	firstPause   = 250 * time.Millisecond
	longestPause = 15 * time.Second
	// settling lets a shared file system show the last results of a job that has ended.
	settling = 5 * time.Second
	// mostSqueueFailures is how often in a row squeue may fail, as it does while the controller restarts.
	mostSqueueFailures = 20
)

// Wait polls until every run has a result or the job has ended, and calls ended
// for each result. Runs that are left have failed. If ctx ends, it cancels the job.
func (j *Job) Wait(ctx context.Context, ended func()) (sweep.Failures, error) {
	err := j.poll(ctx, ended)
	if ctx.Err() != nil {
		args := append(slices.Clip(j.selector), j.ID)
		if _, err := call(context.WithoutCancel(ctx), "scancel", args); err != nil {
			return nil, fmt.Errorf("interrupted, but job %s may still be running: %w", j.ID, err)
		}
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("lost track of job %s, which may still be running: %w", j.ID, err)
	}
	failures := sweep.Failures{}
	for _, run := range j.awaited {
		log := filepath.Join(j.store.Dir, fmt.Sprintf("slurm-%s_%d.log", j.ID, run%j.shards))
		failures[run] = fmt.Errorf("its task ended without a result; if the task started, see %s", log)
	}
	return failures, nil
}

func (j *Job) poll(ctx context.Context, ended func()) error {
	queued := true
	squeueFailures := 0
	pause := firstPause
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		awaited, err := j.store.Awaited(j.awaited)
		if err != nil {
			return err
		}
		for range len(j.awaited) - len(awaited) {
			ended()
		}
		j.awaited = awaited
		if len(awaited) == 0 || !queued {
			return nil
		}

		queued, err = j.isQueued(ctx)
		if err == nil {
			squeueFailures = 0
		} else {
			squeueFailures++
		}
		if squeueFailures == mostSqueueFailures {
			return err
		}
		pause = min(pause+pause/4, longestPause)
		if !queued {
			pause = settling
		}
	}
}

// isQueued reports whether any task may still be waiting or running. If squeue fails, one may be.
func (j *Job) isQueued(ctx context.Context) (bool, error) {
	args := append(slices.Clip(j.selector), "--noheader", "--all", "--format=%F", "--jobs="+j.ID)
	out, err := call(ctx, "squeue", args)
	if err != nil && strings.Contains(err.Error(), "Invalid job id") { // Slurm has forgotten it.
		return false, nil
	}
	return err != nil || slices.Contains(strings.Fields(out), j.ID), err
}
