package state

import (
	"cmp"
	"math"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// Progress is how far a Job has got with its work.
type Progress struct {
	// Evictions counts the times that it lost its admission, or that it had to restart whole since a pod was taken.
	Evictions int
	// Done has the durations of the pods that succeeded.
	Done Work

	running int
	// firstWhole is when all the pods that it has at once first ran, or had succeeded.
	firstWhole, lastStart engine.Time
	// The pods of a Job that RestartsWhole get work done only together: from wholeSince until brokenAt.
	wholeSince, brokenAt engine.Time
	// saved holds the work that checkpoints have kept, by a pod's index.
	saved map[int]time.Duration
}

// Work sums up the durations of a Job's pods.
type Work struct {
	pods             int
	longest, seconds float64
}

func (w *Work) add(d time.Duration) {
	w.pods++
	w.seconds += d.Seconds()
	w.longest = max(w.longest, d.Seconds())
}

// Seconds returns how long a Job would take with nothing in its way, if these pods are typical of it.
// That is exact if its pods all run at once, or all for equally long.
func (w Work) Seconds(t *JobTemplate) float64 {
	waves := math.Ceil(float64(t.Completions) / float64(max(1, t.Parallelism)))
	return max(w.longest, waves*w.seconds/float64(max(1, w.pods)))
}

// EstimatedTime returns the run time that an admission policy is told, or RunsForever.
func (j *JobSpec) EstimatedTime() time.Duration {
	if j.Estimate > 0 {
		return j.Estimate
	}
	// A sample is enough for a Job with more pods than this.
	pods := min(max(j.Completions, j.PodsAtOnce(0)), 1000)
	if j.HasOneDuration {
		pods = 1
	}
	var work Work
	for index := range pods {
		d := j.draw(index, 0).Duration
		if d == RunsForever {
			return RunsForever
		}
		work.add(d)
	}
	return engine.Seconds(work.Seconds(j.JobTemplate) * cmp.Or(j.EstimateFactor, 1))
}

// AllRan returns when all of the Job's pods first ran. A work queue can complete before they do, and then needed no more.
func (j *Job) AllRan() engine.Time {
	if j.firstWhole == engine.Never && j.Status.Outcome == record.Complete {
		return j.lastStart
	}
	return j.firstWhole
}

// Resume takes the work that a checkpoint has kept off a pod that is being created.
func (j *Job) Resume(pod *Pod) { pod.Duration -= j.saved[pod.Name.Index] }

// StartWork notes that a pod has begun to run. One that has finished or is being deleted by then does no work.
func (c *Cluster) StartWork(pod *Pod, now engine.Time) {
	pod.isWorking = pod.Phase == record.PhaseRunning && !pod.Deleting
	if job := c.Jobs.Get(pod.Job); job != nil && pod.isWorking {
		job.podStarted(now)
	}
}

func (j *Job) podStarted(now engine.Time) {
	j.running++
	j.lastStart = now
	atOnce := j.PodsAtOnce(0)
	if j.Status.Grant != nil {
		atOnce = min(atOnce, j.Status.Grant.Pods)
	}
	if j.running+j.Done.pods < atOnce {
		return
	}
	if j.firstWhole == engine.Never {
		j.firstWhole = now
	}
	if j.wholeSince == engine.Never || j.brokenAt != engine.Never {
		j.wholeSince = now
		j.brokenAt = engine.Never
	}
}

// StopWork notes that a pod has stopped working, if it ran. It returns the work that its successor must do again.
// A pod that runs for ever has no such work, and one that reaches its own end has lost none, even if it fails.
func (c *Cluster) StopWork(pod *Pod, now engine.Time) (lost time.Duration) {
	if !pod.isWorking {
		return 0
	}
	pod.isWorking = false
	endedItself := pod.Phase == record.PhaseSucceeded || pod.Reason == ReasonError
	if !endedItself && pod.Duration != RunsForever {
		lost = min(pod.Duration, now.Sub(pod.Running))
	}
	job := c.Jobs.Get(pod.Job)
	if job == nil {
		return lost
	}
	job.running--
	if pod.Phase == record.PhaseSucceeded {
		job.Done.add(pod.Duration + job.saved[pod.Name.Index])
		delete(job.saved, pod.Name.Index)
		return 0
	}
	job.breakUp(pod, now)
	return max(0, lost-job.checkpoint(pod, now))
}

// breakUp ends a stretch in which all of the Job's pods ran.
func (j *Job) breakUp(lost *Pod, now engine.Time) {
	if j.wholeSince == engine.Never || j.brokenAt != engine.Never {
		return
	}
	j.brokenAt = now
	wasTaken := lost.Halted || lost.Reason == record.ReasonPreempted || lost.Reason == record.ReasonEvicted
	if j.RestartsWhole && wasTaken {
		j.Evictions++
	}
}

// checkpoint keeps the work of a stopped pod up to its last checkpoint, and returns how much that is.
func (j *Job) checkpoint(pod *Pod, now engine.Time) time.Duration {
	if j.CheckpointEvery == 0 || pod.Duration <= 0 {
		return 0
	}
	worked := now.Sub(pod.Running)
	if j.RestartsWhole {
		if j.wholeSince == engine.Never {
			return 0
		}
		worked = max(0, j.brokenAt.Sub(max(j.wholeSince, pod.Running)))
	}
	kept := min(worked, pod.Duration-1).Truncate(j.CheckpointEvery) // There is no checkpoint at the very end.
	if j.saved == nil {
		j.saved = map[int]time.Duration{}
	}
	j.saved[pod.Name.Index] += kept
	return kept
}

// Saved returns the work that checkpoints have kept for the pods that have yet to succeed.
func (p *Progress) Saved() (total time.Duration) {
	for _, kept := range p.saved {
		total += kept
	}
	return total
}
