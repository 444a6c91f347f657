package apiserver

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// The operations here write an imported state at time 0, as it is. What happened
// before that is not the run's doing, so none of it is measured.

// RestorePod stores a pod that is running or has finished, whether or not its node has the room.
func (s *Store) RestorePod(spec state.PodSpec, node cluster.NodeID, phase record.Phase, isReady bool) state.PodRef {
	ref, pod := s.cluster.Want(spec, 0)
	pod.Restored = true
	pod.Phase = phase
	pod.Created = 0
	pod.Claims = spec.Borrowed
	if node != cluster.NoNode {
		s.cluster.Place(ref, pod, node)
		pod.Bound, pod.Running = 0, 0
	}
	if job := s.cluster.Jobs.Get(pod.Job); job != nil {
		job.PodsCreated++
	}
	for _, claim := range pod.Claims {
		used := s.cluster.Claims.Get(claim)
		used.UsedBy(ref, pod.Name)
		if !phase.Finished() && used.Attaches() {
			s.cluster.SetAttached(state.Attachment{Claim: claim, Node: node}, true)
		}
	}
	changes := []PodChange{PodCreated}
	if phase.Finished() {
		pod.Finished = 0
	} else {
		s.cluster.Admit(pod)
		s.setReady(pod, isReady)
		changes = append(changes, PodBound, PodRunning)
	}
	s.audit(ref, pod, PodRestored)
	for _, change := range changes {
		s.tellOfPod(ref, pod, change)
	}
	return ref
}

// RestorePendingPod stores a pod that has no node yet, whatever its namespace's quotas say.
func (s *Store) RestorePendingPod(spec state.PodSpec) (state.PodRef, error) {
	ref := s.WantPod(spec, 0)
	return ref, s.storePod(ref, s.cluster.Pods.Get(ref), nil)
}

// RestoreClaim stores a shared claim, or with no Spec only its slot.
func (s *Store) RestoreClaim(restored state.Claim) state.ClaimRef {
	ref, claim := s.cluster.RestoreClaim(restored)
	if claim.Exists() {
		s.auditor.ClaimChanged(claim, ClaimCreated)
	}
	switch {
	case !claim.Exists():
	case claim.Phase == record.ClaimBound:
		s.claims.list(topics(ClaimBound), claimEvent(ref, claim, ClaimBound))
	default:
		s.claims.list(topics(SharedClaimCreated), claimEvent(ref, claim, SharedClaimCreated))
		s.claims.post(topics(ClaimCreated), claimEvent(ref, claim, ClaimCreated))
	}
	return ref
}

// ReportRestoredDisks publishes a node's free space, once its volumes are restored.
func (s *Store) ReportRestoredDisks(node cluster.NodeID) {
	s.disks.list(anyTopic, DiskReport{Node: node, Free: s.cluster.ReportDisks(node)})
}

// RestoreJob stores a Job, so that its pods can be restored. No watcher hears of it until ResumeJob.
func (s *Store) RestoreJob(spec state.JobSpec) state.JobRef {
	ref, job := s.cluster.NewJob(&spec, 0)
	job.Restored = true
	s.jobNames[spec.Key] = ref
	return ref
}

// ResumeJob hands a restored Job to its controller with its active pods, or if it has an outcome to clean-up.
func (s *Store) ResumeJob(ref state.JobRef, outcome record.Outcome, active []state.PodRef) {
	job := s.cluster.Jobs.Get(ref)
	if outcome == record.Unfinished {
		job.Adopted = active
		job.Status.Pods.Active = int32(len(active))
		s.announceJob(ref, job)
		return
	}
	s.auditor.JobChanged(ref, job, JobCreated)
	job.Status.Outcome = outcome
	job.Started = 0
	job.Finished = 0
	job.Reported = 0
	setExpires(job, 0)
	s.postJob(ref, job, JobFinished)
}
