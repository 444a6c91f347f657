// Package job is the Job controller: it creates a Job's pods, counts their ends, and finishes the Job.
//
// Follows job_controller.go and backoff_utils.go in pkg/controller/job, v1.37.
package job

import (
	"math"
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

// batchPeriod is how long the controller lets events gather before it syncs their Job.
const batchPeriod = time.Second

// The reasons for which a Job loses all its pods.
const (
	suspended = "Suspended"
	evicted   = "JobEvicted"
	restarted = "JobRestarted"
)

type jobs struct {
	*controller.Controller[state.JobRef]
	jobs        *state.Map[state.Job, *job] // those that are neither finished nor being deleted
	pods        *state.Column[state.Pod, pod]
	requests    []controller.Request // a buffer
	backoffOver *engine.Action[state.JobRef]
	// heldFor has the cause of a held Job's wait, where admission has named one.
	heldFor *state.Column[state.Job, record.Cause]
}

// job is the controller's view of a Job.
type job struct {
	*state.JobSpec
	ref         state.JobRef
	isSuspended bool
	// grant is nil unless the Job is admitted.
	grant *state.Grant
	// refusal is set from when a ResourceQuota refuses a pod until a sync has created all that it tried to.
	refusal apiserver.Refusal
	// isRestarting is set from the loss of a pod until the others have stopped, in a Job that restarts whole.
	isRestarting bool
	// started is engine.Never until the first sync, and again from a suspension until the sync that resumes it.
	started engine.Time
	// wanted holds the pods that are still to be created, and created all the others, oldest first.
	wanted, created []state.PodRef
	// New pods first take the indexes in toRetry, which has the lowest last, and then those from nextIndex on.
	toRetry   []attempt
	nextIndex int

	active, ready, terminating, succeeded, failed int
	backoff
	// uncounted is the ended pods whose finalizers are still to be removed.
	uncounted int
	// changes counts what the status must tell of, and written how many of those it does.
	changes, written int
	// batchEnds is the time of the sync that the latest event has booked.
	batchEnds engine.Time
	// Once a sync has found an outcome it stands, however long writing it takes.
	outcome record.Outcome
	reason  string
}

// attempt is a try, from 0, at one of a Job's completions.
type attempt struct{ index, number int }

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller) actor.Hooks {
	c := &jobs{jobs: state.NewMap[*job](env.Columns.Jobs), pods: state.NewColumn[pod](env.Columns.Pods)}
	c.heldFor = state.NewColumn[record.Cause](env.Columns.Jobs)
	retry := engine.RetryPolicy{Backoff: engine.Backoff{First: time.Second, Max: time.Minute}}
	c.Controller = controller.New(env, "job", config, retry, c.sync)
	c.HoldsUp(record.CauseJobController)
	c.backoffOver = engine.NewAction(env.Engine, func(ref state.JobRef) {
		c.chargeWanted(c.job(ref), record.CauseJobController)
		c.Queue.Add(ref)
	}, engine.Driving)
	const changes = apiserver.JobCreated | apiserver.JobSuspension | apiserver.JobAdmission |
		apiserver.JobDeleting | apiserver.JobDeleted
	env.API.WatchJobs("job", changes, c.jobChanged)
	env.API.WatchPods("job", apiserver.PodRunning|apiserver.PodReadiness|apiserver.PodEnding, c.podChanged)
	return actor.Hooks{HeldFor: c.noteHeld}
}

// job returns nil for a Job that needs no syncing.
func (c *jobs) job(ref state.JobRef) *job {
	if j := c.jobs.Get(ref); j != nil {
		return *j
	}
	return nil
}

func (c *jobs) jobChanged(ev apiserver.JobEvent) {
	switch ev.Change {
	case apiserver.JobCreated:
		c.add(ev)
	case apiserver.JobSuspension:
		c.setSuspended(ev)
	case apiserver.JobAdmission:
		c.setGrant(ev)
	default:
		c.forget(ev.Job, "JobDeleted")
	}
}

func (c *jobs) add(ev apiserver.JobEvent) {
	j := &job{JobSpec: ev.Spec, ref: ev.Job, isSuspended: ev.Status.Suspended, started: engine.Never, changes: 1}
	j.grant = ev.Status.Grant
	j.lastSuccess = engine.Never
	j.created = slices.Clone(ev.Spec.Adopted)
	j.wanted = slices.Clone(ev.Spec.FirstPods)
	j.active = len(j.created)
	*c.jobs.Ensure(ev.Job) = j
	for _, refs := range [][]state.PodRef{j.created, j.wanted} {
		for _, ref := range refs {
			*c.pods.Reset(ref) = newPod(attempt{index: j.nextIndex})
			j.nextIndex++
		}
	}
	for _, ref := range j.created {
		j.setReady(c.pods.Get(ref), c.API.IsReady(ref))
	}
	c.chargeWanted(j, record.CauseJobController)
	c.Queue.Add(ev.Job)
}

func (c *jobs) setSuspended(ev apiserver.JobEvent) {
	j := c.job(ev.Job)
	if j == nil {
		return
	}
	j.isSuspended = ev.Status.Suspended
	j.grant = nil
	j.changes++
	if j.isSuspended {
		j.started = engine.Never
		c.Queue.CancelDelay(j.ref) // The deadline starts anew.
		c.abandonWanted(j, suspended)
	}
	c.wantEnough(j, c.Engine.Now())
	c.Events.Record()
	c.Queue.Add(j.ref)
}

// setGrant acts as a suspension or its end does, but the pods stay wanted, so that their wait for admission counts.
func (c *jobs) setGrant(ev apiserver.JobEvent) {
	j := c.job(ev.Job)
	if j == nil {
		return
	}
	j.grant = ev.Status.Grant
	j.refusal = nil
	j.changes++
	if j.grant == nil {
		j.started = engine.Never
		c.Queue.CancelDelay(j.ref)
	}
	if c.backoffOver.Pending(j.timer) {
		c.chargeWanted(j, record.CauseWorkloadPolicy)
	} else {
		c.chargeWanted(j, record.CauseJobController)
	}
	c.Events.Record()
	c.Queue.Add(j.ref)
}

// forget drops a Job that needs no more syncing, and gives up on the pods that it never created.
func (c *jobs) forget(ref state.JobRef, why string) {
	j := c.job(ref)
	if j == nil {
		return
	}
	c.abandonWanted(j, why)
	c.backoffOver.Cancel(&j.timer)
	c.Queue.CancelDelay(ref)
	c.jobs.Drop(ref)
}

// joinBatch returns when the controller will sync a Job because of an event that it hears of now.
func (c *jobs) joinBatch(j *job) engine.Time {
	if now := c.Engine.Now(); j.batchEnds <= now {
		j.batchEnds = now.Add(batchPeriod)
	}
	return j.batchEnds
}

// wantsActive is how many active pods a Job should have now.
func (j *job) wantsActive() int {
	switch {
	case j.isSuspended:
		return 0
	case j.IsWorkQueue && j.succeeded >= j.Completions:
		return j.active
	}
	return j.PodsAtOnce(j.succeeded)
}

// isHeld reports whether the Job waits for admission.
func (j *job) isHeld() bool { return j.NeedsAdmission && j.grant == nil }

// granted is how many active pods admission allows.
func (j *job) granted() int {
	switch {
	case j.isHeld():
		return 0
	case j.grant != nil:
		return j.grant.Pods
	}
	return math.MaxInt
}

// mayBeActive is wantsActive, less the pods that have to wait for admission or for a restart.
func (j *job) mayBeActive() int {
	if j.isRestarting {
		return 0
	}
	return min(j.wantsActive(), j.granted())
}

// outcome looks for failure first, as Kubernetes does: a success that is seen after the deadline is too late.
func (c *jobs) outcome(j *job) (outcome record.Outcome, reason string) {
	switch {
	case j.outcome != record.Unfinished:
		return j.outcome, j.reason
	case j.failed > j.BackoffLimit:
		return record.Failed, "BackoffLimitExceeded"
	case c.Engine.Now() >= j.deadline():
		return record.Failed, "DeadlineExceeded"
	case j.succeeded >= j.Completions && j.active == 0:
		return record.Complete, ""
	}
	return record.Unfinished, ""
}

// deadline counts from the start time, which is stored in whole seconds. It is engine.Forever if there is none.
func (j *job) deadline() engine.Time {
	if j.ActiveDeadline == 0 || j.started == engine.Never {
		return engine.Forever
	}
	return j.started.Truncate(time.Second).Add(j.ActiveDeadline)
}
