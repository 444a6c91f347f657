package apiserver

import (
	"cmp"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// PodChange is a kind of change to a pod, or a set of them.
type PodChange topics

// The changes. Only the Auditor sees those from PodWanted on.
const (
	PodCreated PodChange = 1 << iota
	PodBound
	PodRunning
	PodFinished
	PodDeleting
	PodDeleted
	// PodReadiness is a running pod becoming Ready, or ceasing to be. One that is Ready at once has only PodRunning.
	PodReadiness
	// PodUnschedulable is the scheduler writing that a pod fits nowhere. The event's Node is the one that it nominates.
	PodUnschedulable
	PodWanted
	PodAbandoned
	PodHalted
	PodRestored
)

// PodEnding is the changes after which a pod is of no more use.
const PodEnding = PodFinished | PodDeleting | PodDeleted

// PodEvent tells of a change, with the pod's changeable fields as they were then.
type PodEvent struct {
	Pod     state.PodRef
	Job     state.JobRef
	At      engine.Time
	Devices cluster.Devices
	Set     cluster.SetID
	Node    cluster.NodeID
	Change  PodChange
	Phase   record.Phase
	Ready   bool
}

// WatchPods calls handle for each of the given changes.
func (s *Server) WatchPods(name string, changes PodChange, handle func(PodEvent)) {
	s.store.watchPods(name, changes, nil, handle)
}

// WatchPodsByNode is WatchPods with a separate watch for each node.
func (s *Server) WatchPodsByNode(name string, changes PodChange, handle func(PodEvent)) {
	s.store.watchPods(name, changes, func(ev PodEvent) int { return int(ev.Node) + 1 }, handle)
}

func (s *Store) watchPods(name string, changes PodChange, connection func(PodEvent) int, handle func(PodEvent)) {
	if changes&PodDeleted == 0 {
		s.pods.watch(name, topics(changes), connection, handle)
		return
	}
	s.pods.watch(name, topics(changes), connection, func(ev PodEvent) {
		handle(ev)
		if ev.Change == PodDeleted {
			pod := s.cluster.Pods.Get(ev.Pod)
			pod.Unseen--
			if pod.Unseen == 0 {
				s.cluster.Pods.Remove(ev.Pod)
			}
		}
	})
}

// PodSpec returns what never changes about a pod, which any cache may share. It
// lasts until every watcher of PodDeleted has seen that.
func (s *Server) PodSpec(ref state.PodRef) *state.PodSpec {
	return &s.store.cluster.Pods.Get(ref).PodSpec
}

// IsReady stands for the list with which a controller finds the imported pods that it adopts.
func (s *Server) IsReady(ref state.PodRef) bool {
	pod := s.store.cluster.Pods.Get(ref)
	return pod != nil && pod.Ready
}

func (s *Store) postPod(ref state.PodRef, pod *state.Pod, change PodChange) {
	if pod.Job.IsSet() && change&(PodRunning|PodFinished) != 0 {
		s.cluster.Jobs.Prefetch(pod.Job)
	}
	s.audit(ref, pod, change)
	s.tellOfPod(ref, pod, change)
}

func (s *Store) tellOfPod(ref state.PodRef, pod *state.Pod, change PodChange) {
	s.pods.post(topics(change), PodEvent{
		Pod:     ref,
		Job:     pod.Job,
		Set:     pod.Set,
		At:      s.engine.Now(),
		Devices: pod.Devices,
		Node:    pod.Node,
		Change:  change,
		Phase:   pod.Phase,
		Ready:   pod.Ready,
	})
}

// FollowPods shows each write to a pod to follow as it happens. It is for measuring, and never for deciding.
func (s *Server) FollowPods(follow func(state.PodRef, *state.Pod, PodChange)) {
	s.store.followers = append(s.store.followers, follow)
}

func (s *Store) audit(ref state.PodRef, pod *state.Pod, change PodChange) {
	if len(pod.Class.Budgets) > 0 {
		s.cluster.CountInBudgets(pod)
	}
	if change&(PodEnding|PodHalted|PodRunning|PodRestored) != 0 {
		s.followWork(pod, change)
	}
	for _, follow := range s.followers {
		follow(ref, pod, change)
	}
	s.auditor.PodChanged(ref, pod, change)
}

// followWork keeps the count of what pods have done, and what they have lost.
func (s *Store) followWork(pod *state.Pod, change PodChange) {
	if change&(PodRunning|PodRestored) != 0 {
		s.cluster.StartWork(pod, s.engine.Now())
	} else if lost := s.cluster.StopWork(pod, s.engine.Now()); lost > 0 {
		s.auditor.WorkLost(pod, lost)
	}
}

func (s *Store) livePod(ref state.PodRef) (*state.Pod, error) {
	if pod := s.cluster.Pods.Get(ref); pod != nil && pod.Exists() {
		return pod, nil
	}
	return nil, ErrNotFound
}

// GetPod reads a pod, of which a caller learns only that it exists.
func (s *Store) GetPod(ref state.PodRef) error {
	_, err := s.livePod(ref)
	return err
}

// WantPod starts the clock on a pod that has been due since a time. No watcher hears of it.
func (s *Store) WantPod(spec state.PodSpec, since engine.Time) state.PodRef {
	ref, pod := s.cluster.Want(spec, since)
	s.audit(ref, pod, PodWanted)
	return ref
}

// RespecifyPod gives a wanted pod another spec, of the same workload and gang.
func (s *Store) RespecifyPod(ref state.PodRef, spec state.PodSpec) {
	s.cluster.Pods.Get(ref).PodSpec = spec
}

// AbandonPod stops the clock on a wanted pod that will not be created after all.
func (s *Store) AbandonPod(ref state.PodRef, why string) {
	pod := s.cluster.Pods.Get(ref)
	pod.Reason = why
	pod.Deleted = s.engine.Now()
	s.cluster.End(pod)
	s.audit(ref, pod, PodAbandoned)
	s.cluster.Pods.Remove(ref)
}

// CreatePod creates a wanted pod. Unless it is given claims that outlive it, it gets its own.
func (s *Store) CreatePod(ref state.PodRef, claims ...state.ClaimRef) error {
	pod := s.cluster.Pods.Get(ref)
	if pod == nil {
		return ErrNotFound
	}
	if pod.Job.IsSet() {
		job := s.cluster.Jobs.Get(pod.Job)
		if job == nil || job.Status.Deleting { // the garbage collector would only delete it again
			return ErrNotFound
		}
	}
	if s.quotas != nil {
		if err := s.quotas.Admit(pod); err != nil {
			return err
		}
	}
	return s.storePod(ref, pod, claims)
}

func (s *Store) storePod(ref state.PodRef, pod *state.Pod, claims []state.ClaimRef) error {
	if pod.Job.IsSet() {
		job := s.cluster.Jobs.Get(pod.Job)
		job.PodsCreated++
		job.Resume(pod)
	}
	pod.Phase = record.PhasePending
	pod.Created = s.engine.Now()
	pod.Claims = claims
	if claims == nil {
		pod.Claims = s.CreateClaims(&pod.PodSpec)
		pod.OwnsClaims = true
	}
	for _, claim := range pod.Claims {
		s.cluster.Claims.Get(claim).UsedBy(ref, pod.Name)
	}
	s.postPod(ref, pod, PodCreated)
	if node := pod.Class.NamedNode; node != nil {
		return s.BindPod(ref, *node, 0)
	}
	return nil
}

// BindPod gives a pod its node.
func (s *Store) BindPod(ref state.PodRef, node cluster.NodeID, devices cluster.Devices) error {
	pod, err := s.livePod(ref)
	if err != nil {
		return err
	}
	if pod.Node != cluster.NoNode {
		return ErrConflict
	}
	s.cluster.PrefetchNode(node) // for its kubelet
	s.cluster.Place(ref, pod, node)
	pod.Devices = devices
	pod.Bound = s.engine.Now()
	s.postPod(ref, pod, PodBound)
	return nil
}

// DeletePod removes a pod, or has its kubelet stop it first. The reason is kept if it had not finished.
func (s *Store) DeletePod(ref state.PodRef, reason string) error {
	pod, err := s.livePod(ref)
	if err != nil || pod.Deleting {
		return err
	}
	if pod.Phase.Finished() {
		return s.RemovePod(ref)
	}
	pod.Reason = reason
	if pod.Node == cluster.NoNode || s.writtenOff[pod.Node] {
		return s.RemovePod(ref)
	}
	pod.Deleting = true
	s.postPod(ref, pod, PodDeleting)
	return nil
}

// ForceDeletePod removes a pod without waiting for its kubelet. The reason is kept if it had no end of its own.
func (s *Store) ForceDeletePod(ref state.PodRef, reason string) error {
	if pod, err := s.livePod(ref); err == nil && !pod.Phase.Finished() {
		pod.Reason = cmp.Or(pod.Reason, reason)
	}
	return s.RemovePod(ref)
}

// RemovePod takes a pod away at once.
func (s *Store) RemovePod(ref state.PodRef) error {
	pod, err := s.livePod(ref)
	if err != nil {
		return err
	}
	pod.Deleted = s.engine.Now()
	if !pod.Phase.Finished() {
		s.cluster.End(pod)
	}
	s.cluster.Unplace(ref, pod)
	if job := s.cluster.Jobs.Get(pod.Job); job != nil {
		job.PodsDeleted++
	}
	s.deleteClaimsOf(pod)
	pod.Unseen = int8(s.pods.audience(topics(PodDeleted)))
	s.postPod(ref, pod, PodDeleted)
	return nil
}
