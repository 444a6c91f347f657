package apiserver

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
)

// Nothing here changes a result; see prefetch.go in package state.

// PrefetchPod hints that a call on a pod will follow.
func (s *Server) PrefetchPod(ref state.PodRef) { s.store.cluster.Pods.Prefetch(ref) }

// PrefetchHoldings hints that a pod is about to be deleted. It reads the pod, so it should follow PrefetchPod after a while.
func (s *Store) PrefetchHoldings(ref state.PodRef) {
	if pod := s.cluster.Pods.Get(ref); pod != nil && pod.Node != cluster.NoNode {
		s.cluster.PrefetchNode(pod.Node)
		for _, claim := range pod.Claims {
			s.cluster.Claims.Prefetch(claim)
		}
	}
}
