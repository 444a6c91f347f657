package fleet

import (
	"cmp"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
)

// claimView is what a View knows of claims.
type claimView struct {
	claims *state.Map[state.Claim, decide.ClaimInfo]
	// unknown stands for a claim of which nothing has been heard.
	unknown decide.ClaimInfo
	infos   []*decide.ClaimInfo // a buffer
}

func (v *View) claimChanged(ev apiserver.ClaimEvent) {
	v.ObserveClaim(v.claims.Ensure(ev.Claim), ev)
	if ev.Change == apiserver.ClaimDeleted {
		v.claims.Drop(ev.Claim)
	}
	v.changed(cluster.NoNode)
}

// WatchDisks has the view follow the room that nodes report. Otherwise it takes every disk to be empty.
func (v *View) WatchDisks(name string) {
	v.API.WatchDisks(name, func(report apiserver.DiskReport) {
		copy(v.FreeDisk(report.Node), report.Free)
		v.NodeChanged(report.Node)
		v.changed(cluster.NoNode)
	})
}

// Resolve brings the claims of a pod that has no node up to date, and reports whether they let it be scheduled at all.
func (v *View) Resolve(p *Pod) bool {
	v.infos = v.infos[:0]
	for _, ref := range p.claims {
		v.infos = append(v.infos, cmp.Or(v.claims.Get(ref), &v.unknown))
	}
	p.Class = v.ResolveClaims(p.Origin.Class, v.infos)
	return decide.RefuseForClaims(p.Origin.Class, v.infos).Message == ""
}
