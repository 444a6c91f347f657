package apiserver

import (
	"cmp"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// StartPod records that a pod runs, and whether it is Ready at once.
func (s *Store) StartPod(ref state.PodRef, isReady bool) error {
	pod, err := s.livePod(ref)
	if err != nil || pod.Phase.Finished() {
		return err
	}
	pod.Phase = record.PhaseRunning
	pod.Running = s.engine.Now()
	s.setReady(pod, isReady)
	s.postPod(ref, pod, PodRunning)
	return nil
}

// SetPodReady changes the condition of a pod that runs.
func (s *Store) SetPodReady(ref state.PodRef, isReady bool) error {
	pod, err := s.livePod(ref)
	if err != nil || pod.Phase != record.PhaseRunning || pod.Ready == isReady {
		return err
	}
	s.setReady(pod, isReady)
	s.postPod(ref, pod, PodReadiness)
	return nil
}

func (s *Store) setReady(pod *state.Pod, isReady bool) {
	pod.Ready = isReady
	if isReady && pod.FirstReady == engine.Never {
		pod.FirstReady = s.engine.Now()
	}
}

// MarkPodNotReady is SetPodReady for a pod on a silent node. A kubelet that is back would undo that at once.
func (s *Store) MarkPodNotReady(ref state.PodRef) error {
	if pod, err := s.livePod(ref); err != nil || !pod.Halted {
		return err
	}
	return s.SetPodReady(ref, false)
}

// FinishPod records that a pod has succeeded or failed. The reason is for a failure.
func (s *Store) FinishPod(ref state.PodRef, phase record.Phase, reason string) error {
	pod, err := s.livePod(ref)
	if err != nil || pod.Phase.Finished() {
		return err
	}
	pod.Phase = phase
	pod.Reason = cmp.Or(pod.Reason, reason)
	pod.Ready = false
	pod.Finished = s.engine.Now()
	s.cluster.End(pod)
	s.postPod(ref, pod, PodFinished)
	return nil
}

// HaltPod notes that a running pod has stopped with its node, or runs again. Its status stays as it is.
func (s *Store) HaltPod(ref state.PodRef, halted bool) {
	if pod := s.cluster.Pods.Get(ref); pod.Phase == record.PhaseRunning && pod.Halted != halted {
		pod.Halted = halted
		s.audit(ref, pod, PodHalted)
	}
}

// MarkUnschedulable records that a pod fits nowhere, and the node on which room is being made for it, if any.
func (s *Store) MarkUnschedulable(ref state.PodRef, nominated cluster.NodeID) {
	if pod, err := s.livePod(ref); err == nil && pod.Node == cluster.NoNode {
		s.pods.post(topics(PodUnschedulable), PodEvent{
			Pod: ref, Job: pod.Job, Set: pod.Set, At: s.engine.Now(), Node: nominated, Change: PodUnschedulable, Phase: pod.Phase,
		})
	}
}
