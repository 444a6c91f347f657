// Package persistentvolume is the volume controller: it binds claims to static volumes.
// The claims that wait for a pod get theirs from the scheduler, and are only completed here.
//
// Follows pv_controller.go and index.go in pkg/controller/volume/persistentvolume, v1.37.
package persistentvolume

import (
	"math/bits"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// resyncPeriod is how often the real controller looks again at the claims that found no volume.
const resyncPeriod = 15 * time.Second

type binder struct {
	*controller.Controller[state.ClaimRef]
	// unbound holds the claims that are this controller's business.
	unbound map[state.ClaimRef]*claim
	// unmatched lists those that found no volume and get no new one, oldest first.
	unmatched []state.ClaimRef
	taken     map[*cluster.PersistentVolume]bool
	resync    *controller.Ticker
}

type claim struct {
	*cluster.Claim
	// match is the volume that is reserved for the claim.
	match *cluster.PersistentVolume
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller) actor.Hooks {
	b := &binder{unbound: map[state.ClaimRef]*claim{}, taken: map[*cluster.PersistentVolume]bool{}}
	b.Controller = controller.New(env, "volume", config, controller.DefaultRetry(), b.sync)
	b.resync = controller.NewTicker(env.Engine, resyncPeriod, b.retryUnmatched)
	const changes = apiserver.ClaimCreated | apiserver.ClaimMatched | apiserver.ClaimBound | apiserver.ClaimDeleted
	env.API.WatchClaims("volume", changes, b.claimChanged)
	return actor.Hooks{}
}

func (b *binder) claimChanged(ev apiserver.ClaimEvent) {
	switch ev.Change {
	case apiserver.ClaimCreated:
		if spec := ev.Spec; spec.Prebound != nil || spec.Immediate && spec.Pool != nil && spec.Mismatch == "" {
			b.unbound[ev.Claim] = &claim{Claim: spec}
			b.Queue.Add(ev.Claim)
		}
	case apiserver.ClaimMatched:
		if !ev.Spec.BindsAtOnce() { // The scheduler has made the match.
			b.unbound[ev.Claim] = &claim{ev.Spec, ev.Volume}
			b.Queue.Add(ev.Claim)
		}
	case apiserver.ClaimBound:
		delete(b.unbound, ev.Claim)
		if ev.Volume != nil && ev.Volume.Name != "" {
			b.taken[ev.Volume] = true
		}
	case apiserver.ClaimDeleted:
		b.claimDeleted(ev)
	}
}

func (b *binder) claimDeleted(ev apiserver.ClaimEvent) {
	if c := b.unbound[ev.Claim]; c != nil && c.match != nil && ev.Volume == nil { // It went before the match was written.
		b.free(c.match)
	}
	if ev.Volume != nil && ev.Volume.Reusable {
		b.free(ev.Volume)
	}
	delete(b.unbound, ev.Claim)
}

func (b *binder) free(volume *cluster.PersistentVolume) {
	delete(b.taken, volume)
	b.resync.Wake()
}

func (b *binder) retryUnmatched() (again bool) {
	for _, ref := range b.unmatched {
		b.Queue.Add(ref)
	}
	b.unmatched = nil
	return false
}

// sync binds a claim in four writes: the volume, its status, the claim and its status.
func (b *binder) sync(ref state.ClaimRef, plan *controller.Plan) {
	c := b.unbound[ref]
	if c == nil {
		return
	}
	if c.match == nil {
		c.match = b.bestMatch(c.Claim)
	}
	if c.match == nil {
		b.leaveUnmatched(ref, c, plan)
		return
	}
	b.taken[c.match] = true
	updateVolume := controller.Call(apiserver.Update, apiserver.Volumes)
	updateClaim := controller.Call(apiserver.Update, apiserver.Claims)
	plan.Then(updateVolume.Serving(func(store *apiserver.Store) error {
		// Only this controller gives out the volumes of such a claim, so a conflict means that the claim was replaced.
		_ = store.MatchClaim(ref, c.match)
		return nil
	}))
	plan.Then(updateVolume)
	plan.Then(updateClaim.Serving(func(store *apiserver.Store) error {
		store.BindMatched(ref, c.match)
		return nil
	}))
	plan.Then(updateClaim)
}

func (b *binder) leaveUnmatched(ref state.ClaimRef, c *claim, plan *controller.Plan) {
	plan.Then(controller.Call(apiserver.Update, apiserver.Claims).Serving(func(store *apiserver.Store) error {
		store.LeaveUnmatched(ref)
		return nil
	}).OnSuccess(func() {
		if !c.Provisionable() {
			b.unmatched = append(b.unmatched, ref)
		}
	}))
}

// bestMatch returns the smallest of the free volumes that have the fewest access modes, if any would do.
// Even a volume that is reserved for the claim loses to one with fewer modes, since the real index is searched by those.
func (b *binder) bestMatch(c *cluster.Claim) *cluster.PersistentVolume {
	best := c.Prebound
	if !c.Immediate || c.Pool == nil {
		return best
	}
	modes := func(v *cluster.PersistentVolume) int { return bits.OnesCount8(uint8(v.Modes)) }
	for _, volume := range c.Pool.Volumes {
		if !b.taken[volume] && c.Accepts(volume) && (best == nil || modes(volume) < modes(best)) {
			best = volume
		}
	}
	return best
}
