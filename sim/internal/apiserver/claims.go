package apiserver

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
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
	// SharedClaimCreated comes with ClaimCreated, for a claim that pods may have been waiting for.
	SharedClaimCreated
	// ClaimMatched is a static volume being reserved for the claim. ClaimUnmatched is the volume controller finding none.
	ClaimMatched
	ClaimUnmatched
	ClaimAttached
)

// ClaimEvent tells of a change, with the claim's changeable fields as they were then.
type ClaimEvent struct {
	Claim  state.ClaimRef
	Spec   *cluster.Claim
	Volume *cluster.PersistentVolume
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

// HasLostVolume reports whether a pod exists, and one of its volumes has gone with its disk.
func (s *Server) HasLostVolume(ref state.PodRef) bool {
	pod := s.store.cluster.Pods.Get(ref)
	return pod != nil && slices.ContainsFunc(pod.Claims, func(ref state.ClaimRef) bool {
		claim := s.store.cluster.Claims.Get(ref)
		return claim != nil && claim.Phase == record.ClaimLost
	})
}

// ClaimExists reports whether a shared claim has been created, and is to stay.
func (s *Server) ClaimExists(ref state.ClaimRef) bool {
	claim := s.store.cluster.Claims.Get(ref)
	return claim.Exists() && !claim.Doomed
}

func claimEvent(ref state.ClaimRef, claim *state.Claim, change ClaimChange) ClaimEvent {
	return ClaimEvent{
		Claim: ref, Spec: claim.Spec, Volume: claim.Persistent, Node: claim.Node, Change: change, Phase: claim.Phase,
	}
}

func (s *Store) postClaim(ref state.ClaimRef, claim *state.Claim, change ClaimChange) {
	s.auditor.ClaimChanged(claim, change)
	s.claims.post(topics(change), claimEvent(ref, claim, change))
}

func (s *Store) liveClaim(ref state.ClaimRef) *state.Claim {
	if claim := s.cluster.Claims.Get(ref); claim != nil && claim.Exists() {
		return claim
	}
	return nil
}

// CreateClaims creates each claim that a pod does not borrow, and returns them all.
func (s *Store) CreateClaims(pod *state.PodSpec) []state.ClaimRef {
	refs := slices.Clone(pod.Borrowed)
	for i := len(refs); i < len(pod.Class.Claims); i++ {
		ref, claim := s.cluster.Claims.Add()
		s.cluster.InitClaim(claim, pod, i, s.engine.Now())
		s.postClaim(ref, claim, ClaimCreated)
		refs = append(refs, ref)
	}
	return refs
}

// CreateSharedClaim creates a pod's i-th borrowed claim. If other pods have kept an earlier one from going, that stays.
func (s *Store) CreateSharedClaim(pod *state.PodSpec, i int) {
	ref := pod.Borrowed[i]
	claim := s.cluster.Claims.Get(ref)
	if claim.Exists() {
		claim.Doomed = false
		return
	}
	s.cluster.InitClaim(claim, pod, i, s.engine.Now())
	s.postClaim(ref, claim, ClaimCreated)
	s.postClaim(ref, claim, SharedClaimCreated)
}

// MatchClaim reserves a static volume for a claim.
func (s *Store) MatchClaim(ref state.ClaimRef, volume *cluster.PersistentVolume) error {
	switch claim := s.liveClaim(ref); {
	case claim == nil:
		return ErrNotFound
	case claim.Persistent == volume:
		return nil
	case claim.Persistent != nil || claim.Phase != record.ClaimPending || s.cluster.IsTaken(volume):
		return ErrConflict
	default:
		s.cluster.TakeVolume(claim, volume)
		s.postClaim(ref, claim, ClaimMatched)
		return nil
	}
}

// LeaveUnmatched records that no static volume suits a claim, which leaves it to its provisioner.
func (s *Store) LeaveUnmatched(ref state.ClaimRef) {
	if claim := s.liveClaim(ref); claim != nil && !claim.Unmatched {
		claim.Unmatched = true
		s.postClaim(ref, claim, ClaimUnmatched)
	}
}

// BindMatched completes the binding of a claim to the static volume that is reserved for it.
func (s *Store) BindMatched(ref state.ClaimRef, volume *cluster.PersistentVolume) {
	if claim := s.liveClaim(ref); claim != nil && claim.Persistent == volume && claim.Phase == record.ClaimPending {
		s.BindClaim(ref)
	}
}

// AttachingClaim returns a claim whose volume needs attaching, or else nil.
// A pod gets its node only once its claims are bound, so this is never news to one who has seen that.
func (s *Server) AttachingClaim(ref state.ClaimRef) *state.Claim {
	if claim := s.store.liveClaim(ref); claim != nil && claim.Attaches() {
		return claim
	}
	return nil
}

// SetAttached records that a volume is attached to a node, or no longer is.
func (s *Store) SetAttached(a state.Attachment, attached bool) {
	s.cluster.SetAttached(a, attached)
	if claim := s.liveClaim(a.Claim); claim != nil && attached {
		ev := claimEvent(a.Claim, claim, ClaimAttached)
		ev.Node = a.Node
		s.claims.post(topics(ClaimAttached), ev)
	}
}

// SelectNode tells the provisioner where to make a claim's volume.
func (s *Store) SelectNode(ref state.ClaimRef, node cluster.NodeID) error {
	switch claim := s.liveClaim(ref); {
	case claim == nil:
		return ErrNotFound
	case claim.Node != cluster.NoNode || claim.Persistent != nil:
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

// DeleteClaim removes a claim, and its volume with it. As under pvc-protection, a shared one stays while it is in use.
func (s *Store) DeleteClaim(ref state.ClaimRef) {
	claim := s.liveClaim(ref)
	if claim == nil {
		return
	}
	if claim.IsInUse() {
		claim.Doomed = true
		return
	}
	claim.Deleted = s.engine.Now()
	s.cluster.DropVolume(claim)
	s.postClaim(ref, claim, ClaimDeleted)
	if claim.IsShared() {
		claim.Vacate()
	} else {
		s.cluster.Claims.Remove(ref)
	}
}

// deleteClaimsOf deletes the claims that go with a pod.
func (s *Store) deleteClaimsOf(pod *state.Pod) {
	for _, ref := range pod.Borrowed {
		if s.cluster.Claims.Get(ref).Doomed {
			s.DeleteClaim(ref)
		}
	}
	if pod.OwnsClaims {
		for _, ref := range pod.Claims[len(pod.Borrowed):] {
			s.DeleteClaim(ref)
		}
	}
}

// ReportDisks publishes a node's free space.
func (s *Store) ReportDisks(report DiskReport) { s.disks.post(anyTopic, report) }
