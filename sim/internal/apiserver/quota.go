package apiserver

import (
	"errors"

	"github.com/ksim/ksim/sim/internal/state"
)

// Quotas is the admission plugin for ResourceQuotas.
type Quotas interface {
	// Admit returns a Refusal if a wanted pod may not be created now.
	Admit(*state.Pod) error
	// Releases counts the times that usage has fallen. Until it changes, what was refused will be again.
	Releases() int
}

// Refusal is the error of a create that a ResourceQuota forbids.
type Refusal interface {
	error
	// Hold notes that a wanted pod waits for this from now on.
	Hold(state.PodRef)
	// Lose notes that a pod is given up for this.
	Lose()
}

// UseQuotas has every new pod admitted.
func (s *Server) UseQuotas(quotas Quotas) { s.store.quotas = quotas }

// HasQuotas reports whether a pod can be refused at all.
func (s *Server) HasQuotas() bool { return s.store.quotas != nil }

// QuotaReleases is Quotas.Releases. It is only for telling whether a run can still change.
func (s *Server) QuotaReleases() int { return s.store.quotas.Releases() }

// SubmitPod creates a pod that has no controller. Nobody tries again if it is refused, so it never starts.
func (s *Store) SubmitPod(spec state.PodSpec) error {
	ref := s.WantPod(spec, s.engine.Now())
	err := s.CreatePod(ref)
	if err == nil {
		return nil
	}
	refusal, isRefused := errors.AsType[Refusal](err)
	if !isRefused {
		return err
	}
	refusal.Lose()
	if spec.Gang != nil { // It stays wanted, or else the rest would start as a smaller gang.
		refusal.Hold(ref)
	} else {
		s.AbandonPod(ref, refusal.Error())
	}
	return nil
}
