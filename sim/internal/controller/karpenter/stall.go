package karpenter

import (
	"math"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/progress"
)

// mostRepeats is how often a run without until lets Karpenter act, with no news and no gain.
const mostRepeats = 30

// stallDetector tells when Karpenter can only go round in circles. That happens where the scheduler does not put
// pods where Karpenter meant them to go, and while all that it could launch is sold out.
type stallDetector struct {
	monitor *progress.Monitor
	streak  progress.Streak
	// These are the least that its nodes have cost and numbered since the last news.
	leastPrice float64
	leastNodes int
	// replacements counts the evicted pods for which no new one has been seen.
	replacements int
	isSuspended  bool
	// steps counts those of the present round. wasAlone is set if only services were left when it began.
	steps, mostNodes     int
	wasAlone, hasGivenUp bool
}

// noteNews follows a change that is not of Karpenter's own making.
func (k *karpenter) noteNews() {
	k.leastPrice = math.Inf(1)
	k.leastNodes = math.MaxInt
	k.monitor.Changed()
}

func (k *karpenter) traceCause(p *fleet.Pod, ev apiserver.PodEvent) {
	switch {
	case p.Origin.Daemon:
	case ev.Change == apiserver.PodCreated && k.replacements > 0:
		k.replacements--
	case ev.Change == apiserver.PodCreated, ev.Change == apiserver.PodFinished && !p.Terminating:
		k.noteNews()
	}
}

// noteRemoval ends the streak if the cluster has never been this cheap or small since the last news.
func (k *karpenter) noteRemoval() {
	price := 0.0
	for _, n := range k.byName {
		price += n.Price
	}
	const rounding = 1e-9
	if price < k.leastPrice*(1-rounding) || len(k.byName) < k.leastNodes {
		k.leastPrice = min(k.leastPrice, price)
		k.leastNodes = min(k.leastNodes, len(k.byName))
		k.monitor.Changed()
	}
}

// noteRepeat also catches a circle that looks like news, since it makes pods and sets timers of its own.
// That has gone on for too long once a whole round of steps has passed in which only services were left.
func (k *karpenter) noteRepeat() {
	const leastRound, stepsPerNode = 50, 5
	k.monitor.Tried(&k.streak)
	k.mostNodes = max(k.mostNodes, len(k.byName))
	k.steps++
	if k.steps < leastRound+stepsPerNode*k.mostNodes {
		return
	}
	k.steps = 0
	isAlone := k.cloud.IsAllThatGoesOn()
	k.hasGivenUp = k.hasGivenUp || isAlone && k.wasAlone
	k.wasAlone = isAlone
}

// hasStalled reports whether the loops must stand still, so that the run can end.
func (k *karpenter) hasStalled() bool {
	if !k.isSuspended && k.monitor.Stalled(k.streak, mostRepeats) {
		k.isSuspended = true
		k.monitor.Suspend(func() {
			k.isSuspended = false
			k.Changed(cluster.NoNode)
		})
	}
	return k.standsStill()
}

func (u *stallDetector) standsStill() bool { return u.isSuspended || u.hasGivenUp }
