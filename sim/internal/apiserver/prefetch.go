package apiserver

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
)

// Nothing here changes a result. It lets actors' notes be fetched with an object; see state.Table's Prefetch.

// OnPodPrefetch adds an actor's notes on pods.
func (s *Server) OnPodPrefetch(prefetch func(state.PodRef)) {
	s.store.cluster.Pods.OnPrefetch(prefetch)
}

// OnJobPrefetch adds an actor's notes on Jobs.
func (s *Server) OnJobPrefetch(prefetch func(state.JobRef)) {
	s.store.cluster.Jobs.OnPrefetch(prefetch)
}

// OnClaimPrefetch adds an actor's notes on claims.
func (s *Server) OnClaimPrefetch(prefetch func(state.ClaimRef)) {
	s.store.cluster.Claims.OnPrefetch(prefetch)
}

// OnNodePrefetch adds an actor's notes on nodes.
func (s *Server) OnNodePrefetch(prefetch func(cluster.NodeID)) {
	s.store.cluster.OnPrefetchNode(prefetch)
}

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
