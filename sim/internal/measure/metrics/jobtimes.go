package metrics

import (
	"maps"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// shortestRun bounds a slowdown, so that a moment's wait for a Job of a second does not outweigh all others.
const shortestRun = 10.0

// jobTotals is what the measured Jobs add up to, beside their times.
type jobTotals struct {
	jobs, completed, evictions int
	slowdowns                  float64
	// lastFinished is engine.Forever if one never finished.
	firstCreated, lastFinished engine.Time
}

func (t *jobTotals) add(other jobTotals) {
	if other.jobs > 0 && (t.jobs == 0 || other.firstCreated < t.firstCreated) {
		t.firstCreated = other.firstCreated
	}
	t.lastFinished = max(t.lastFinished, other.lastFinished)
	t.jobs += other.jobs
	t.completed += other.completed
	t.evictions += other.evictions
	t.slowdowns += other.slowdowns
}

func (t *jobTotals) makespan() float64 {
	if t.jobs == 0 || t.lastFinished == engine.Forever {
		return math.NaN()
	}
	return t.lastFinished.Sub(t.firstCreated).Seconds()
}

func (t *jobTotals) meanSlowdown() float64 { return t.slowdowns / float64(t.completed) }

// slowdown is a complete Job's time over the time that it would have taken with nothing in its way, or NaN.
func slowdown(job *state.Job) float64 {
	if job.Status.Outcome != record.Complete || job.Restored {
		return math.NaN()
	}
	return max(1, job.Finished.Sub(job.Created).Seconds()/max(shortestRun, job.Done.Seconds(job.JobTemplate)))
}

func (t *tally) measureJob(job *state.Job) {
	t.gathered[jobWait].add(secondsBetween(job.Created, job.AllRan()))
	t.gathered[jobTime].add(secondsBetween(job.Created, job.Finished))
	one := jobTotals{jobs: 1, evictions: job.Evictions, firstCreated: job.Created, lastFinished: job.Finished}
	if job.Finished == engine.Never {
		one.lastFinished = engine.Forever
	}
	if job.Status.Outcome == record.Complete {
		one.completed = 1
		one.slowdowns = slowdown(job)
	}
	t.jobs.add(one)
}

// queueTally returns that of a Job's queue, or nil if the Job needs no admission.
func (r *Recorder) queueTally(job *state.Job) *tally {
	if job == nil || !job.NeedsAdmission {
		return nil
	}
	name := workload.QueueName(job.JobTemplate)
	if r.queues[name] == nil {
		r.queues[name] = &tally{}
	}
	return r.queues[name]
}

// queueRows has a row for each queue that is declared, or that a Job named.
func (r *Recorder) queueRows() []record.Queue {
	if r.Admission == nil {
		return nil
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.queues)), maps.Keys(r.Admission.ByName))
	slices.Sort(names)
	rows := []record.Queue{}
	for _, name := range slices.Compact(names) {
		t := r.queues[name]
		if t == nil {
			t = &tally{}
		}
		t.finish()
		waits, times := t.samples[jobWait], t.samples[jobTime]
		rows = append(rows, record.Queue{
			Name:         name,
			Jobs:         t.jobs.jobs,
			Started:      len(waits.happened()),
			Completed:    t.jobs.completed,
			Evictions:    t.jobs.evictions,
			WaitMean:     waits.happened().mean(),
			WaitP50:      waits.quantile(0.5),
			WaitP99:      waits.quantile(0.99),
			TimeMean:     times.happened().mean(),
			TimeP99:      times.quantile(0.99),
			SlowdownMean: t.jobs.meanSlowdown(),
			Makespan:     t.jobs.makespan(),
			Unplaced:     t.stages[record.StageUnschedulable] / 1e9,
		})
	}
	return rows
}
