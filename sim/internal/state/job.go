package state

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// JobRef points at a Job.
type JobRef = Ref[Job]

// NoTTL is the TTL of a Job that is never cleaned up.
const NoTTL time.Duration = -1

// PodMaker draws the pod with a name and a key.
type PodMaker func(Name, engine.Key) PodSpec

// JobTemplate is what the Jobs of one workload share.
type JobTemplate struct {
	Workload                               cluster.WorkloadID
	Namespace                              string
	Completions, Parallelism, BackoffLimit int
	// IsWorkQueue is set if it has no number of completions. It then makes no pod after Completions, 1 or 0, succeed.
	IsWorkQueue bool
	IsIndexed   bool
	// Suspend is what a new Job starts with.
	Suspend bool
	// ActiveDeadline is 0 if there is none.
	ActiveDeadline time.Duration
	// TTL is what a new Job starts with.
	TTL     time.Duration
	MakePod PodMaker

	// HasOneDuration is set if all of a Job's pods run for as long as its first.
	HasOneDuration bool
	// RestartsWhole is set if the loss of one pod stops the others.
	RestartsWhole bool
	// CheckpointEvery is 0 if a pod's successor starts from nothing.
	CheckpointEvery time.Duration

	// NeedsAdmission is set if a Job has no pods until it is admitted.
	NeedsAdmission bool
	// Queue is the name that workload.Admission.QueueOf takes, and that the rows carry. It may be empty.
	Queue string
	// QueuePriority is that of a WorkloadPriorityClass. If it is nil, the pods' priority counts.
	QueuePriority *int32
	// MinPods is the fewest pods at once with which Kueue may admit a Job, or 0 if it needs them all.
	MinPods int
	// Estimate is the run time that a policy is told. If it is 0, that is EstimateFactor times the true one.
	Estimate       time.Duration
	EstimateFactor float64
}

// PodsAtOnce returns how many pods a Job keeps running once so many have succeeded.
func (t *JobTemplate) PodsAtOnce(succeeded int) int {
	if t.IsWorkQueue && succeeded < t.Completions {
		return t.Parallelism
	}
	return max(0, min(t.Parallelism, t.Completions-succeeded))
}

// JobKey stands for a Job's name, which a later Job may take over.
type JobKey struct {
	Set cluster.SetID
	// With 32 bits here the key is one word, which Go's maps hash fastest.
	Index uint32
}

// JobSpec is what never changes about a Job.
type JobSpec struct {
	*JobTemplate
	Key   JobKey
	Name  string
	Draws engine.Key
	Gang  *cluster.Gang
	// FirstPods are the pods that are wanted from the Job's creation.
	FirstPods []PodRef
	// Adopted are the active pods that an imported Job starts with.
	Adopted []PodRef
	// FirstGrant is set for an imported Job that was admitted before the run.
	FirstGrant *Grant
}

// Grant is what a Job was admitted with. It never changes.
type Grant struct {
	// Pods is the most that may be active at once.
	Pods int
	// Class is that of the pods, with the selector and tolerations of their flavors. Nil leaves them as they are.
	Class *cluster.Class
	// Flavors names the flavor of each resource, for a FirstGrant.
	Flavors map[cluster.Resource]string
}

// Pod draws an attempt, from 0, at one of the Job's completions.
func (j *JobSpec) Pod(ref JobRef, index, attempt int) PodSpec {
	pod := j.draw(index, attempt)
	pod.Job, pod.Gang = ref, j.Gang
	if attempt > 0 && !j.HasOneDuration && (j.NeedsAdmission || j.RestartsWhole || j.CheckpointEvery > 0) {
		pod.Duration = j.draw(index, 0).Duration // It takes up the same work.
	}
	if index+attempt == 0 || !j.NeedsAdmission && !j.HasOneDuration {
		return pod
	}
	first := j.draw(0, 0)
	if j.NeedsAdmission { // Quota is granted for so many pods of one size.
		pod.Class = first.Class
	}
	if j.HasOneDuration {
		pod.Duration = first.Duration
	}
	return pod
}

func (j *JobSpec) draw(index, attempt int) PodSpec {
	return j.MakePod(Name{Base: j.Name, Index: index, Retry: attempt}, j.Draws.Index(index).Index(attempt))
}

// Class returns that of the Job's first pod, which is that of them all if it NeedsAdmission.
func (j *JobSpec) Class() *cluster.Class { return j.draw(0, 0).Class }

// JobStatus is the part of a Job that can change.
type JobStatus struct {
	Outcome record.Outcome
	// Stamp is the finish time as stored: in whole seconds, by a clock that may be skewed.
	Stamp     engine.Time
	TTL       time.Duration
	Deleting  bool
	Suspended bool
	// Grant is set while a Job that NeedsAdmission is admitted. Finishing leaves it in place.
	Grant *Grant
	// Pods is kept only for a Job that NeedsAdmission, since only Kueue reads it.
	Pods PodCounts
}

// PodCounts is what a Job's status says of its pods.
type PodCounts struct{ Active, Ready, Succeeded int32 }

// Expiry returns when a Job is due for clean-up, or engine.Never.
func (s JobStatus) Expiry() engine.Time {
	if s.Outcome == record.Unfinished || s.TTL == NoTTL {
		return engine.Never
	}
	return s.Stamp.Add(s.TTL)
}

// Job is the one stored copy of a Job.
type Job struct {
	*JobSpec
	Status JobStatus
	UID    cluster.UID
	// Reason says why the Job failed.
	Reason string
	// PodsCreated and PodsDeleted count the Job's pods so far.
	PodsCreated, PodsDeleted int
	// CleanedUp is set if it was the TTL controller that asked for the deletion.
	CleanedUp bool
	// Restored is set for an imported Job.
	Restored bool
	Progress
	// Admitted is when it got its present Grant.
	Admitted engine.Time

	// Finished is Status.Stamp without the skew, and Reported is when that was written.
	Created, Started, Finished, Reported, Expires, DeleteRequested, Deleted engine.Time
}

// NewJob stores a Job.
func (c *Cluster) NewJob(spec *JobSpec, now engine.Time) (JobRef, *Job) {
	ref, job := c.Jobs.Add()
	c.lastJob++
	const never = engine.Never
	*job = Job{
		JobSpec:         spec,
		Status:          JobStatus{TTL: spec.TTL, Suspended: spec.Suspend, Grant: spec.FirstGrant},
		Progress:        Progress{firstWhole: never, lastStart: never, wholeSince: never, brokenAt: never},
		Admitted:        never,
		UID:             c.lastJob,
		Created:         now,
		Started:         never,
		Finished:        never,
		Reported:        never,
		Expires:         never,
		DeleteRequested: never,
		Deleted:         never,
	}
	if spec.FirstGrant != nil {
		job.Admitted = now
	}
	return ref, job
}
