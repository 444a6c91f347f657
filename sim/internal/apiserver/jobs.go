package apiserver

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// JobChange is a kind of change to a Job, or a set of them.
type JobChange topics

// The changes.
const (
	JobCreated JobChange = 1 << iota
	JobFinished
	JobTTLChanged
	JobDeleting
	JobDeleted
	// JobSuspension is a Job being suspended or resumed.
	JobSuspension
	// JobAdmission is a Job getting a Grant, or being evicted.
	JobAdmission
	// JobPodsCounted is a change to Status.Pods. Only watchers hear of it.
	JobPodsCounted
)

// JobEvent tells of a change, with the Job's changeable fields as they were then.
type JobEvent struct {
	Job         state.JobRef
	Spec        *state.JobSpec
	Change      JobChange
	Status      state.JobStatus
	PodsCreated int
	UID         cluster.UID
	Created     engine.Time
}

// WatchJobs calls handle for each of the given changes.
func (s *Server) WatchJobs(name string, changes JobChange, handle func(JobEvent)) {
	s.store.jobs.watch(name, topics(changes), nil, handle)
}

// FollowJobs shows each write to a Job to follow as it happens. It is for measuring, and never for deciding.
func (s *Server) FollowJobs(follow func(state.JobRef, *state.Job, JobChange)) {
	s.store.jobFollowers = append(s.store.jobFollowers, follow)
}

func (s *Store) postJob(ref state.JobRef, job *state.Job, change JobChange) {
	s.auditor.JobChanged(ref, job, change)
	for _, follow := range s.jobFollowers {
		follow(ref, job, change)
	}
	s.tellOfJob(ref, job, change)
}

func (s *Store) tellOfJob(ref state.JobRef, job *state.Job, change JobChange) {
	s.jobs.post(
		topics(change),
		JobEvent{
			Job: ref, Spec: job.JobSpec, Change: change, Status: job.Status,
			PodsCreated: job.PodsCreated, UID: job.UID, Created: job.Created,
		},
	)
}

// CreateJob creates a Job, whose first pods are wanted from now.
func (s *Store) CreateJob(spec state.JobSpec) (state.JobRef, error) {
	if s.jobNames[spec.Key].IsSet() {
		return state.JobRef{}, ErrConflict
	}
	ref, job := s.cluster.NewJob(&spec, s.engine.Now())
	s.jobNames[spec.Key] = ref
	spec.FirstPods = nil
	if spec.Gang != nil { // a Job that takes over a name does not join the last one's pods
		spec.Gang = &cluster.Gang{Timeout: spec.Gang.Timeout}
	}
	s.announceJob(ref, job)
	return ref, nil
}

func (s *Store) announceJob(ref state.JobRef, job *state.Job) {
	for index := len(job.Adopted); index < job.PodsAtOnce(0) && !job.Status.Suspended; index++ {
		job.FirstPods = append(job.FirstPods, s.WantPod(job.Pod(ref, index, 0), s.engine.Now()))
	}
	s.postJob(ref, job, JobCreated)
}

// GetJob reads the Job that has a name now.
func (s *Store) GetJob(key state.JobKey) (state.JobRef, state.JobStatus, error) {
	ref := s.jobNames[key]
	if !ref.IsSet() {
		return ref, state.JobStatus{}, ErrNotFound
	}
	s.cluster.Jobs.Prefetch(ref)
	return ref, s.cluster.Jobs.Get(ref).Status, nil
}

// JobUpdate is what the Job controller writes.
type JobUpdate struct {
	Started engine.Time
	Outcome record.Outcome
	Reason  string
	// Finished is when the controller found the outcome.
	Finished engine.Time
	Pods     state.PodCounts
}

// UpdateJob writes a Job's status.
func (s *Store) UpdateJob(ref state.JobRef, update JobUpdate) error {
	job := s.cluster.Jobs.Get(ref)
	if job == nil {
		return ErrNotFound
	}
	if job.Started == engine.Never {
		job.Started = update.Started
	}
	if job.NeedsAdmission && job.Status.Pods != update.Pods && update.Outcome == record.Unfinished {
		job.Status.Pods = update.Pods
		s.tellOfJob(ref, job, JobPodsCounted)
	}
	if update.Outcome == record.Unfinished || job.Status.Outcome != record.Unfinished || job.Status.Deleting {
		return nil
	}
	job.Status.Outcome = update.Outcome
	job.Reason = update.Reason
	job.Reported = s.engine.Now()
	job.Status.Stamp = max(0, update.Finished.Add(s.skew(job.Workload))).Truncate(time.Second)
	job.Finished = max(job.Created, job.Started, update.Finished.Truncate(time.Second))
	setExpires(job, job.Finished.Truncate(time.Second))
	s.postJob(ref, job, JobFinished)
	return nil
}

// setExpires keeps a skewed stamp or a shortened TTL from counting as lag before anyone could act on it.
func setExpires(job *state.Job, notBefore engine.Time) {
	job.Expires = job.Status.Expiry()
	if job.Expires != engine.Never {
		job.Expires = max(job.Expires, notBefore)
	}
}

// SetJobTTL changes a Job's TTL, unless its deletion has begun.
func (s *Store) SetJobTTL(ref state.JobRef, ttl time.Duration) {
	job := s.cluster.Jobs.Get(ref)
	now := s.engine.Now()
	if job.Status.Deleting {
		return
	}
	notBefore := now
	if job.Expires != engine.Never {
		notBefore = min(now, job.Expires)
	}
	job.Status.TTL = ttl
	setExpires(job, notBefore)
	s.postJob(ref, job, JobTTLChanged)
}

// AdmitJob lets a Job that waits for admission have pods.
func (s *Store) AdmitJob(ref state.JobRef, grant state.Grant) error {
	job := s.cluster.Jobs.Get(ref)
	switch {
	case job == nil:
		return ErrNotFound
	case job.Status.Outcome != record.Unfinished || job.Status.Suspended || job.Status.Grant != nil:
		return ErrConflict
	}
	job.Status.Grant = &grant
	job.Admitted = s.engine.Now()
	s.postJob(ref, job, JobAdmission)
	return nil
}

// EvictJob takes a Job's admission away. Its controller then deletes its pods, and it waits again.
func (s *Store) EvictJob(ref state.JobRef) error {
	job := s.cluster.Jobs.Get(ref)
	switch {
	case job == nil:
		return ErrNotFound
	case job.Status.Outcome != record.Unfinished || job.Status.Grant == nil:
		return ErrConflict
	}
	job.Status.Grant = nil
	job.Admitted = engine.Never
	job.Evictions++
	s.postJob(ref, job, JobAdmission)
	return nil
}

// SuspendJob suspends or resumes a Job, and reports whether it is one that has not finished.
// A suspended Job gives up its admission, and does not ask for another until it is resumed.
func (s *Store) SuspendJob(ref state.JobRef, suspend bool) bool {
	job := s.cluster.Jobs.Get(ref)
	if job.Status.Outcome != record.Unfinished {
		return false
	}
	if job.Status.Suspended != suspend {
		job.Status.Suspended = suspend
		job.Status.Grant = nil
		job.Admitted = engine.Never
		s.postJob(ref, job, JobSuspension)
	}
	return true
}

// CleanUpJob deletes an expired Job in the foreground: it is marked, and goes after
// its pods. The Job with that name must still be the one that was read.
func (s *Store) CleanUpJob(key state.JobKey, read state.JobRef, expiry engine.Time) error {
	switch ref := s.jobNames[key]; {
	case !ref.IsSet():
		return ErrNotFound
	case ref != read:
		return ErrConflict
	}
	job := s.cluster.Jobs.Get(read)
	if job.Expires > s.engine.Now() {
		job.Expires = expiry // the TTL was raised after the GET, which is too late
	}
	job.Status.Deleting = true
	job.CleanedUp = true
	job.DeleteRequested = s.engine.Now()
	s.postJob(read, job, JobDeleting)
	return nil
}

// ReleaseJob lets a Job that is being deleted in the foreground go, once it has no pod.
func (s *Store) ReleaseJob(ref state.JobRef) error {
	if job := s.cluster.Jobs.Get(ref); job != nil && job.PodsDeleted < job.PodsCreated {
		return ErrConflict
	}
	return s.DeleteJob(ref)
}

// DeleteJob removes a Job at once. The garbage collector deletes its pods afterwards.
func (s *Store) DeleteJob(ref state.JobRef) error {
	job := s.cluster.Jobs.Get(ref)
	if job == nil {
		return ErrNotFound
	}
	job.Deleted = s.engine.Now()
	if !job.Status.Deleting {
		job.DeleteRequested = job.Deleted
	}
	delete(s.jobNames, job.Key)
	s.postJob(ref, job, JobDeleted)
	s.cluster.Jobs.Remove(ref)
	return nil
}
