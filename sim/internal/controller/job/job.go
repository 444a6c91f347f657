// Package job is the Job controller: it creates a Job's pods, counts their ends, and finishes the Job.
//
// Follows pkg/controller/job/job_controller.go, v1.37.
package job

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// batchPeriod is how long the controller lets pod events gather before it syncs their Job.
const batchPeriod = time.Second

type jobs struct {
	*controller.Controller[state.JobRef]
	jobs        *state.Map[state.Job, *job] // those that are neither finished nor being deleted
	pods        *state.Column[state.Pod, pod]
	requests    []controller.Request // a buffer
	backoffOver *engine.Action[state.JobRef]
}

// job is the controller's view of a Job.
type job struct {
	*state.JobSpec
	ref     state.JobRef
	started engine.Time
	// wanted holds the pods that are still to be created, and created all the others, oldest first.
	wanted, created   []state.PodRef
	nextIndex         int
	succeeded, failed int
	// streak counts the failures since the last success. No pod is created before backoff fires.
	streak  int
	backoff engine.Event
	// uncounted is the ended pods whose finalizers are still to be removed.
	uncounted int
	// changes counts what the status must tell of, and written how many of those it does.
	changes, written int
	// Once a sync has found an outcome it stands, however long writing it takes.
	outcome record.Outcome
	reason  string
}

// pod is the controller's view of a pod that is wanted or active.
type pod struct{ index, attempt int }

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller) actor.Hooks {
	c := &jobs{jobs: state.NewMap[*job](env.Columns.Jobs), pods: state.NewColumn[pod](env.Columns.Pods)}
	c.Controller = controller.New(
		env,
		"job",
		config,
		engine.RetryPolicy{Backoff: engine.Backoff{First: time.Second, Max: time.Minute}},
		c.sync,
	)
	c.backoffOver = engine.NewAction(env.Engine, func(ref state.JobRef) {
		c.chargeWanted(c.job(ref), record.CauseJobController)
		c.Queue.Add(ref)
	}, engine.Driving)
	env.API.WatchJobs("job", apiserver.JobCreated|apiserver.JobDeleting|apiserver.JobDeleted, c.jobChanged)
	env.API.WatchPods("job", apiserver.PodRunning|apiserver.PodEnding, c.podChanged)
	return actor.Hooks{}
}

// job returns nil for a Job that needs no syncing.
func (c *jobs) job(ref state.JobRef) *job {
	if j := c.jobs.Get(ref); j != nil {
		return *j
	}
	return nil
}

func (c *jobs) jobChanged(ev apiserver.JobEvent) {
	if ev.Change != apiserver.JobCreated {
		c.forget(ev.Job, "JobDeleted")
		return
	}
	j := &job{JobSpec: ev.Spec, ref: ev.Job, started: engine.Never, wanted: slices.Clone(ev.Spec.FirstPods), changes: 1}
	j.created = slices.Clone(ev.Spec.Adopted)
	j.nextIndex = len(j.created) + len(j.wanted)
	*c.jobs.Ensure(ev.Job) = j
	for index, ref := range j.created {
		c.pods.Reset(ref).index = index
	}
	for i, ref := range j.wanted {
		c.pods.Reset(ref).index = len(j.created) + i
	}
	c.chargeWanted(j, record.CauseJobController)
	c.Queue.Add(ev.Job)
}

// forget drops a Job that needs no more syncing, and gives up on the pods that it never created.
func (c *jobs) forget(ref state.JobRef, why string) {
	j := c.job(ref)
	if j == nil {
		return
	}
	c.abandonWanted(j, why)
	c.backoffOver.Cancel(&j.backoff)
	c.Queue.CancelDelay(ref)
	c.jobs.Drop(ref)
}

// podCreated moves a pod from wanted to created. It is near the front, so only those before it shift.
func (j *job) podCreated(ref state.PodRef) {
	i := slices.Index(j.wanted, ref)
	copy(j.wanted[1:], j.wanted[:i])
	j.wanted = j.wanted[1:]
	j.created = append(j.created, ref)
}

func (c *jobs) abandonWanted(j *job, why string) {
	for _, ref := range j.wanted {
		c.pods.Drop(ref)
		c.API.Direct().AbandonPod(ref, why)
	}
	j.wanted = nil
}

func (c *jobs) chargeWanted(j *job, cause record.Cause) {
	for _, ref := range j.wanted {
		c.Waits.Wait(ref, record.StageCreate, cause)
	}
}

func (c *jobs) podChanged(ev apiserver.PodEvent) {
	j, p := c.job(ev.Job), c.pods.Get(ev.Pod)
	if j == nil || p == nil {
		return
	}
	j.changes++
	c.Queue.AddAfter(j.ref, batchPeriod)
	if ev.Change == apiserver.PodRunning {
		return
	}
	c.pods.Drop(ev.Pod)
	j.uncounted++
	if ev.Phase == record.PhaseSucceeded {
		j.succeeded, j.streak = j.succeeded+1, 0
		if c.backoffOver.Pending(j.backoff) { // the backoff is the whole Job's, and any success ends it
			c.backoffOver.Cancel(&j.backoff)
			for _, ref := range j.wanted {
				c.Waits.WaitBeyond(ref, record.StageCreate, record.CauseJobController, batchPeriod)
			}
		}
		if j.nextIndex < j.Completions {
			j.nextIndex++
			c.want(j, pod{index: j.nextIndex - 1}, ev.At)
		}
		return
	}
	// A pod that is evicted or deleted has failed too.
	j.failed, j.streak = j.failed+1, j.streak+1
	if outcome, _ := c.outcome(j); outcome == record.Unfinished {
		if !c.backoffOver.Pending(j.backoff) {
			c.chargeWanted(j, record.CauseWorkloadPolicy)
		}
		c.backoffOver.Cancel(&j.backoff)
		delay := engine.Backoff{First: 10 * time.Second, Max: 10 * time.Minute}.After(j.streak)
		j.backoff = c.backoffOver.At(max(c.Engine.Now(), ev.At.Add(delay)), j.ref)
		c.want(j, pod{index: p.index, attempt: p.attempt + 1}, ev.At)
	}
}

func (c *jobs) want(j *job, p pod, since engine.Time) {
	if outcome, _ := c.outcome(j); outcome != record.Unfinished {
		return
	}
	ref := c.API.Direct().WantPod(j.Pod(j.ref, p.index, p.attempt), since)
	*c.pods.Reset(ref) = p
	j.wanted = append(j.wanted, ref)
	if c.backoffOver.Pending(j.backoff) {
		c.Waits.Wait(ref, record.StageCreate, record.CauseWorkloadPolicy)
	} else {
		c.Waits.WaitBeyond(ref, record.StageCreate, record.CauseJobController, batchPeriod)
	}
}

// outcome looks for failure first, as Kubernetes does: a success that is seen after the deadline is too late.
func (c *jobs) outcome(j *job) (outcome record.Outcome, reason string) {
	switch {
	case j.outcome != record.Unfinished:
		return j.outcome, j.reason
	case j.failed > j.BackoffLimit:
		return record.Failed, "BackoffLimitExceeded"
	case j.ActiveDeadline > 0 && j.started != engine.Never && c.Engine.Now() >= j.started.Add(j.ActiveDeadline):
		return record.Failed, "DeadlineExceeded"
	case j.succeeded >= j.Completions:
		return record.Complete, ""
	}
	return record.Unfinished, ""
}
