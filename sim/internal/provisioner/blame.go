package provisioner

import (
	"time"

	"github.com/ksim/ksim/sim/record"
)

// jam follows whether a driver's workers spend most of their time on claims for which the disks have no room.
// More workers would then only fail faster, so the claims in their queue wait for disk.
type jam struct {
	// wasted is their recent time on failures, less that on volumes.
	wasted float64
	isOn   bool
	// fresh holds the claims that have been queued since the last failure.
	fresh []pendingClaim
}

// noteAttempt takes in that a worker spends some time on a claim, and charges the queue anew if need be.
func (p *provisioner) noteAttempt(d *driver, takes time.Duration, fails bool) {
	// An attempt counts for half as much once seven more have followed.
	const decay = 0.9
	if d != p.onDisks {
		return
	}
	if !fails {
		takes = -takes
	}
	j := &d.jam
	j.wasted = float64(decay*j.wasted) + takes.Seconds()
	switch isOn := j.wasted > 0; {
	case isOn != j.isOn:
		j.isOn = isOn
		p.chargeQueued(d.pending, isOn)
	case isOn:
		p.chargeQueued(j.fresh, true)
	}
	j.fresh = j.fresh[:0]
}

func (p *provisioner) chargeQueued(claims []pendingClaim, isJammed bool) {
	for _, c := range claims {
		switch claim := p.lookUp(c); {
		case claim == nil || claim.HasVolume():
		case isJammed || claim.Failures > 0:
			p.Waits.AwaitVolume(claim.Pod, record.CauseDiskCapacity, true)
		default:
			p.Waits.AwaitVolume(claim.Pod, record.CauseProvisioner, true)
		}
	}
}
