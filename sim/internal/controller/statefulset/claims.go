package statefulset

import (
	"slices"

	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
)

// claimCreations returns a call for each claim that a slot's wanted pod lacks.
func (c *statefulSets) claimCreations(s *set, slot *slot) (calls []controller.Request) {
	if s.ClaimTemplates == 0 || slot.claims != nil {
		return nil
	}
	spec := *c.API.PodSpec(slot.wanted.Ref)
	call := controller.Call(apiserver.Create, apiserver.Claims).OnSuccess(func() { c.Queue.Add(s) })
	if len(spec.Borrowed) == 0 { // The last call makes them all.
		calls = slices.Repeat([]controller.Request{call}, s.ClaimTemplates-1)
		return append(calls, call.Serving(func(store *apiserver.Store) error {
			slot.claims = store.CreateClaims(&spec)
			return nil
		}))
	}
	for i, claim := range spec.Borrowed[:s.ClaimTemplates] {
		if !c.API.ClaimExists(claim) {
			calls = append(calls, call.Serving(func(store *apiserver.Store) error {
				store.CreateSharedClaim(&spec, i)
				return nil
			}))
		}
	}
	return calls
}

// handClaimsToCondemned makes each pod beyond the replicas the owner of its claims. One that is terminating
// keeps them even if the set grows again meanwhile, so they still go with it.
func (s *set) handClaimsToCondemned() {
	if !s.DeleteWhenScaled || !s.Exists {
		return
	}
	for ordinal := range s.condemned.All() {
		s.slots[ordinal].podOwnsClaims = true
	}
}

// noteGone applies the retention policy to an ordinal whose pod has gone.
func (s *set) noteGone(ordinal int) {
	slot := s.slots[ordinal]
	if s.ClaimTemplates > 0 && (slot.podOwnsClaims || s.Spec.Deleted && s.DeleteWhenDeleted) {
		s.unwanted.Put(ordinal, true)
	}
	slot.podOwnsClaims = false
}

// noteDeleted applies it to the ordinals that have no pod when the set goes.
func (s *set) noteDeleted() {
	for ordinal, slot := range s.slots {
		if slot.pod == nil {
			s.noteGone(ordinal)
		}
	}
}

// claimDeletions returns the calls that delete the claims which are unwanted. In Kubernetes they are the garbage
// collector's, to which this controller has handed the claims.
func (c *statefulSets) claimDeletions(s *set) (calls []controller.Request) {
	for ordinal := range s.unwanted.All() {
		slot := s.slots[ordinal]
		claims := slot.claims
		if borrowed := s.draw(ordinal).Borrowed; len(borrowed) > 0 {
			claims = borrowed[:s.ClaimTemplates]
		}
		// The last call deletes them all.
		call := controller.Call(apiserver.Delete, apiserver.Claims)
		calls = append(calls, slices.Repeat([]controller.Request{call}, max(0, len(claims)-1))...)
		calls = append(calls, call.Serving(func(store *apiserver.Store) error {
			for _, claim := range claims {
				store.DeleteClaim(claim)
			}
			slot.claims = nil
			s.unwanted.Put(ordinal, false)
			return nil
		}).OnSuccess(func() { c.Queue.Add(s) }))
	}
	return calls
}
