package apiserver

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// ClaimChange is a kind of change to a claim, or a set of them.
type ClaimChange topics

// The changes.
const (
	ClaimCreated ClaimChange = 1 << iota
	// ClaimSelected is the scheduler choosing the claim's node, and ClaimRefused the provisioner undoing that.
	ClaimSelected
	ClaimRefused
	ClaimFailed
	ClaimBound
	ClaimDeleted
)

// ClaimEvent tells of a change, with the claim's changeable fields as they were then.
type ClaimEvent struct {
	Claim  state.ClaimRef
	Node   cluster.NodeID
	Change ClaimChange
	Phase  record.ClaimPhase
}

// DiskReport is a node's word on its disks.
type DiskReport struct {
	Node cluster.NodeID
	Free []int64
	// Made lists the claims that this report is the first to include.
	Made []state.ClaimRef
}

// WatchClaims calls handle for each of the given changes.
func (s *Server) WatchClaims(name string, changes ClaimChange, handle func(ClaimEvent)) {
	s.store.claims.watch(name, topics(changes), nil, handle)
}

// WatchDisks calls handle for each report.
func (s *Server) WatchDisks(name string, handle func(DiskReport)) {
	s.store.disks.watch(name, anyTopic, nil, handle)
}

// PodClaims returns a pod's claims, which never change once it is created.
func (s *Server) PodClaims(ref state.PodRef) []state.ClaimRef {
	return s.store.cluster.Pods.Get(ref).Claims
}

func (s *Store) postClaim(ref state.ClaimRef, claim *state.Claim, change ClaimChange) {
	s.auditor.ClaimChanged(claim, change)
	s.claims.post(topics(change), ClaimEvent{Claim: ref, Node: claim.Node, Change: change, Phase: claim.Phase})
}

// CreateClaims creates a claim for each volume that a pod asks for and does not borrow, and returns them all.
func (s *Store) CreateClaims(pod *state.PodSpec) []state.ClaimRef {
	refs := slices.Clone(pod.Borrowed)
	for i := len(refs); i < len(pod.Class.Volumes); i++ {
		ref, claim := s.cluster.NewClaim(pod, i, s.engine.Now())
		s.postClaim(ref, claim, ClaimCreated)
		refs = append(refs, ref)
	}
	return refs
}

// SelectNode tells the provisioner where to make a claim's volume.
func (s *Store) SelectNode(ref state.ClaimRef, node cluster.NodeID) error {
	switch claim := s.cluster.Claims.Get(ref); {
	case claim == nil:
		return ErrNotFound
	case claim.Node != cluster.NoNode:
		return ErrConflict
	default:
		s.cluster.PrefetchNode(node) // for the provisioner
		claim.Node = node
		s.postClaim(ref, claim, ClaimSelected)
		return nil
	}
}

// FailClaim records that a volume did not fit. With refuse, the claim loses its node.
func (s *Store) FailClaim(ref state.ClaimRef, refuse bool) {
	claim := s.cluster.Claims.Get(ref)
	claim.Failures++
	s.postClaim(ref, claim, ClaimFailed)
	if refuse {
		claim.Node = cluster.NoNode
		s.postClaim(ref, claim, ClaimRefused)
	}
}

// BindClaim records that a claim's volume is made.
func (s *Store) BindClaim(ref state.ClaimRef) {
	claim := s.cluster.Claims.Get(ref)
	s.cluster.FinishVolume(claim, s.engine.Now())
	s.postClaim(ref, claim, ClaimBound)
}

// DeleteClaim removes a claim, and its volume with it.
func (s *Store) DeleteClaim(ref state.ClaimRef) {
	if claim := s.cluster.Claims.Get(ref); claim != nil && claim.Deleted == engine.Never {
		claim.Deleted = s.engine.Now()
		s.cluster.DropVolume(claim)
		s.postClaim(ref, claim, ClaimDeleted)
		s.cluster.Claims.Remove(ref)
	}
}

// ReportDisks publishes a node's free space.
func (s *Store) ReportDisks(report DiskReport) { s.disks.post(anyTopic, report) }
