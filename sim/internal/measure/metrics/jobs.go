package metrics

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// jobStage is where a Job is on its way out.
type jobStage uint8

const (
	jobActive jobStage = iota
	jobWithinTTL
	jobExpired
	jobDeleting
	numJobStages
)

// jobTracker follows the Jobs through their stages.
type jobTracker struct {
	notes                      *state.Column[state.Job, jobNote]
	stages                     [numJobStages]timeline.Gauge
	jobsRetained, podsRetained timeline.Gauge
	jobDeletes                 int64
	expire                     *engine.Action[state.JobRef]
}

type jobNote struct {
	stage  jobStage
	expiry engine.Event
	// stalled is for how long, in each stage, the workers that it waited for stood in the API server's queue.
	// That of its present stage lacks the closing reading of the clock.
	stalled struct{ active, expired, deleting time.Duration }
}

// clockStalls takes an opening reading for a Job's stage, with a sign of -1, or a closing one with 1.
func (r *Recorder) clockStalls(note *jobNote, sign time.Duration) {
	switch note.stage {
	case jobActive:
		note.stalled.active += sign * r.ledger.Stalled(record.CauseJobController)
	case jobExpired:
		note.stalled.expired += sign * r.ledger.Stalled(record.CauseTTLController)
	case jobDeleting:
		note.stalled.deleting += sign * r.ledger.Stalled(record.CauseGarbageCollector)
	default:
	}
}

func (r *Recorder) startJobs() {
	r.sampler.Level(record.JobsActive, &r.stages[jobActive])
	r.sampler.Level(record.JobsRetained, &r.jobsRetained)
	r.sampler.Level(record.JobsExpired, &r.stages[jobExpired])
	r.sampler.Level(record.JobsDeleting, &r.stages[jobDeleting])
	r.sampler.Level(record.PodsRetained, &r.podsRetained)
	r.sampler.Rate(record.JobDeleteRate, &r.jobDeletes)
	r.notes = state.NewColumn[jobNote](&r.cluster.Jobs.Columns)
	r.expire = engine.NewAction(
		r.engine,
		func(ref state.JobRef) { r.moveJob(r.notes.Get(ref), jobExpired) },
		engine.Background,
	)
}

func (r *Recorder) moveJob(note *jobNote, to jobStage) {
	r.expire.Cancel(&note.expiry)
	r.stages[note.stage].Add(r.engine.Now(), -1)
	r.stages[to].Add(r.engine.Now(), 1)
	r.clockStalls(note, 1)
	note.stage = to
	r.clockStalls(note, -1)
}

// JobChanged implements apiserver.Auditor.
func (r *Recorder) JobChanged(ref state.JobRef, job *state.Job, change apiserver.JobChange) {
	t := &r.workloads[job.Workload]
	now := r.engine.Now()
	note := r.notes.Get(ref)
	finished := job.Status.Outcome != record.Unfinished
	switch change {
	case apiserver.JobCreated:
		if !job.Restored {
			t.count[jobsCreated]++
		}
		r.clockStalls(r.notes.Reset(ref), -1)
		r.store(1)
		r.stages[jobActive].Add(now, 1)
	case apiserver.JobFinished:
		r.jobsRetained.Add(now, 1)
		r.retain(job)
		switch {
		case job.Restored && now == 0: // it finished before the run
		case job.Status.Outcome == record.Complete:
			t.count[jobsCompleted]++
		default:
			t.count[jobsFailed]++
		}
		fallthrough
	case apiserver.JobTTLChanged:
		if finished {
			r.moveJob(note, jobWithinTTL)
		}
		if job.Expires != engine.Never {
			note.expiry = r.expire.At(max(now, job.Expires), ref)
		}
	case apiserver.JobDeleting:
		r.moveJob(note, jobDeleting)
	case apiserver.JobDeleted:
		t.count[jobsDeleted]++
		r.jobDeletes++
		r.store(-1)
		r.expire.Cancel(&note.expiry)
		r.stages[note.stage].Add(now, -1)
		if finished {
			r.jobsRetained.Add(now, -1)
		}
		r.retireJob(job, note)
	}
}

func (r *Recorder) retireRemainingJobs() {
	for _, ref := range inOrder(&r.cluster.Jobs, func(j *state.Job) cluster.UID { return j.UID }) {
		r.retireJob(r.cluster.Jobs.Get(ref), r.notes.Get(ref))
	}
}

func (r *Recorder) retireJob(job *state.Job, note *jobNote) {
	measured := r.window.Contains(job.Created)
	t := &r.workloads[job.Workload]
	queue := r.queueTally(job)
	if job.Evictions > 0 {
		t.count[jobsEvicted]++
	}
	if measured && !job.Restored { // An imported Job's real age is not known.
		t.measureJob(job)
		if queue != nil {
			queue.measureJob(job)
		}
	}
	if measured {
		r.measureCleanup(t, job, note)
	}
	if r.Sink.Job != nil {
		r.failOn(r.Sink.Job(&record.Job{
			UID:             uint64(job.UID),
			Namespace:       job.Namespace,
			Name:            job.Name,
			Workload:        r.nameOf(job.Workload),
			Measured:        measured,
			Outcome:         job.Status.Outcome,
			Reason:          job.Reason,
			Pods:            job.PodsCreated,
			Created:         record.Time(job.Created),
			Started:         record.Time(job.Started),
			Finished:        record.Time(job.Finished),
			Reported:        record.Time(job.Reported),
			Expires:         record.Time(job.Expires),
			DeleteRequested: record.Time(job.DeleteRequested),
			Deleted:         record.Time(job.Deleted),
			Queue:           workload.QueueName(job.JobTemplate),
			Admitted:        record.Time(job.Admitted),
			FirstRunning:    record.Time(job.AllRan()),
			Evictions:       job.Evictions,
			Slowdown:        slowdown(job),
		}))
	}
}

// secondsBetween is +Inf if the end never came, so that it ranks last.
func secondsBetween(start, end engine.Time) float64 {
	if end == engine.Never {
		return math.Inf(1)
	}
	return end.Sub(start).Seconds()
}

// measureCleanup splits the time from a Job's expiry until it is gone, or until now.
func (r *Recorder) measureCleanup(t *tally, job *state.Job, note *jobNote) {
	now := r.engine.Now()
	if job.Expires == engine.Never || job.Expires > now {
		return
	}
	if job.CleanedUp || job.Deleted == engine.Never { // one that was deleted by hand has no lag to tell
		t.gathered[ttlLag].add(secondsBetween(job.Expires, job.DeleteRequested))
	}
	t.count[cleanups]++
	r.clockStalls(note, 1)
	from := job.Expires
	charge := func(cause record.Cause, until engine.Time, idle, stalled time.Duration) {
		if until == engine.Never {
			until = now
		}
		if wait := until.Sub(from); wait > 0 {
			stalled = max(0, min(stalled, wait))
			t.cleanup.Charge(record.CauseAPICapacity, stalled, stalled)
			t.cleanup.Charge(cause, wait-stalled, max(0, wait-stalled-idle))
			from = until
		}
	}
	// No clock was read at an expiry that came before the finish was written, so that wait gets the share of the Job's life.
	stalledShare := float64(note.stalled.active) / float64(max(1, job.Reported.Sub(job.Created)))
	beforeReport := time.Duration(stalledShare * float64(job.Reported.Sub(from)))
	// A short TTL can run out before the finish is even written, since that is stamped early and rounded down.
	charge(record.CauseJobController, job.Reported, time.Second+3*r.Latency, beforeReport)
	charge(record.CauseTTLController, job.DeleteRequested, r.WatchDelay+2*r.Latency, note.stalled.expired)
	charge(record.CauseGarbageCollector, job.Deleted, 2*r.WatchDelay+8*r.Latency, note.stalled.deleting)
}
