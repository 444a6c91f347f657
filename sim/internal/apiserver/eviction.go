package apiserver

import (
	"cmp"
	"errors"

	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// The ways in which an eviction is refused.
var (
	ErrBudget = errors.New("a disruption budget cannot spare them")
	// ErrNoScale and ErrTwoBudgets are mistakes in the budgets, which no waiting mends.
	ErrNoScale = errors.New("their disruption budget counts from a number of replicas, " +
		"which Jobs, DaemonSets and bare pods lack; give it a whole number as its minimum instead")
	ErrTwoBudgets = errors.New("they have more than one disruption budget, which the eviction API refuses")
)

// EvictPod deletes a pod, if its disruption budget allows that.
//
// Follows pkg/registry/core/pod/storage/eviction.go, v1.37.
func (s *Store) EvictPod(ref state.PodRef) error {
	pod, err := s.livePod(ref)
	if err != nil {
		return err
	}
	if pod.Phase == record.PhaseRunning && !pod.Deleting {
		if err := checkBudgets(pod); err != nil {
			return err
		}
	}
	return s.DeletePod(ref, record.ReasonEvicted)
}

func checkBudgets(pod *state.Pod) error {
	if len(pod.Class.Budgets) == 0 {
		return nil
	}
	if len(pod.Class.Budgets) > 1 {
		return ErrTwoBudgets
	}
	b := pod.Class.Budgets[0]
	lacksScale := b.ByScale && (b.WithoutScale > 0 || b.Replicas == 0 && pod.Set == 0)
	// A pod that is not Ready costs the budget nothing, so it may go unless the budget is broken already.
	mustStay := b.MustStay(cmp.Or(b.Replicas, b.Expected))
	isIntact := !lacksScale && mustStay > 0 && b.Healthy >= mustStay
	switch {
	case !pod.Ready && (b.AlwaysEvictsUnready || isIntact), b.Allowed() > 0:
		return nil
	case lacksScale:
		return ErrNoScale
	}
	return ErrBudget
}
