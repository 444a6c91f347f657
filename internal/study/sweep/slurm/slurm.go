// Package slurm runs the shards of a sweep as a Slurm job array.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/sweep"
)

// MaxTasks fits Slurm's default MaxArraySize.
const MaxTasks = 1000

// The script is the same for every sweep. What the user typed reaches it only as arguments,
// so neither the shell nor sbatch can take any of it for a command.
const (
	scriptName = "slurm-task.sh"
	script     = `#!/bin/sh
cd "$1" || exit
program=$2 shards=$3
shift 3
exec "$program" sweep --shard="$SLURM_ARRAY_TASK_ID/$shards" "$@"
`
)

// Check returns an *input.Error unless Slurm's commands are installed.
func Check() error {
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return input.Errorf("--slurm needs %s, which is not on the PATH; "+
				"run this on a Slurm login node, or leave out --slurm", name)
		}
	}
	return nil
}

// Array says how to split a sweep into tasks.
type Array struct {
	// Args are those of ksim sweep, less --shard.
	Args []string
	// Tasks is the most to submit, and CPUs is what each asks for.
	Tasks, CPUs int
}

// Job is a submitted array.
type Job struct {
	ID string
	// Tasks counts those that were submitted.
	Tasks  int
	shards int
	// selector picks out the job for squeue and scancel.
	selector []string
	store    *sweep.Store
	awaited  []int
}

// submitted matches sbatch's answer: the job, and perhaps its cluster. A site's wrapper may print more.
var submitted = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

// Submit queues a task for each shard that has one of some runs. Tasks rerun this
// executable in this working directory.
func (a Array) Submit(store *sweep.Store, runs []int) (*Job, error) {
	job := &Job{shards: min(a.Tasks, store.Runs()), store: store, awaited: runs}
	tasks := make([]int, len(runs))
	for i, run := range runs {
		tasks[i] = run % job.shards
	}
	slices.Sort(tasks)
	tasks = slices.Compact(tasks)

	program, errProgram := os.Executable()
	workDir, errWorkDir := os.Getwd()
	dir, errDir := filepath.Abs(store.Dir)
	errScript := store.WriteFile(scriptName, []byte(script))
	if err := errors.Join(errProgram, errWorkDir, errDir, errScript); err != nil {
		return nil, err
	}
	// Slurm reads a log's whole path as a pattern, in which a backslash cannot be spelled.
	if strings.Contains(dir, `\`) {
		return nil, &input.Error{
			File:    dir,
			Problem: "Slurm cannot write logs to a path that has a backslash; choose another with --out",
		}
	}
	logs := filepath.Join(strings.ReplaceAll(dir, "%", "%%"), "slurm-%A_%a.log")
	args := []string{
		"--parsable",
		"--job-name=ksim",
		"--array=" + ranges(tasks),
		"--ntasks=1",
		"--cpus-per-task=" + strconv.Itoa(a.CPUs),
		"--output=" + logs,
		filepath.Join(dir, scriptName), workDir, program, strconv.Itoa(job.shards),
	}
	// An interrupt does not stop sbatch, since that could leave a job whose number nobody knows.
	answer, err := call(context.Background(), "sbatch", append(args, a.Args...))
	if err != nil {
		return nil, err
	}
	match := submitted.FindStringSubmatch(answer)
	if match == nil {
		return nil, fmt.Errorf("sbatch gave no job number, but %q; see squeue for whether it made a job", answer)
	}
	job.ID = match[1]
	job.Tasks = len(tasks)
	if cluster := match[2]; cluster != "" {
		job.selector = []string{"--clusters=" + cluster}
	}
	return job, nil
}

// ranges spells sorted numbers as in 0-3,7.
func ranges(numbers []int) string {
	var parts []string
	from := 0
	for to := range numbers {
		if to+1 < len(numbers) && numbers[to+1] == numbers[to]+1 {
			continue
		}
		part := strconv.Itoa(numbers[from])
		if to > from {
			part += "-" + strconv.Itoa(numbers[to])
		}
		parts = append(parts, part)
		from = to + 1
	}
	return strings.Join(parts, ",")
}

// call runs one of Slurm's commands, and returns what it prints.
func call(ctx context.Context, name string, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	// A user's defaults could make sbatch block, or hide the job from squeue and scancel.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SBATCH_WAIT=") ||
			strings.HasPrefix(v, "SQUEUE_") ||
			strings.HasPrefix(v, "SCANCEL_")
	})
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed (%w): %s", name, err, strings.TrimSpace(stderr.String()))
	}
	return string(out), nil
}
