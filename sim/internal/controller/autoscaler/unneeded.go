package autoscaler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/progress"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// Follows pkg/core/scaledown/planner, pkg/core/scaledown/eligibility and pkg/simulator/cluster.go.

// shrinking is the part of the autoscaler that removes nodes.
type shrinking struct {
	// unneeded lists the nodes that the last loop found it could do without.
	unneeded []cluster.NodeID
	removals []*removal
	// isBusy marks the nodes that were above the utilisation threshold and have not changed since. Loops skip them.
	isBusy []bool
	// holdEnd is when the delay after the last order, removal or failure ends.
	holdEnd engine.Time
	aborted progress.Streak
	// spent counts the disruptions that this loop's trial has taken from each budget.
	spent map[*cluster.Budget]int
	// hints holds the node that each pod was moved to in the last loop's trial, which it tries first.
	hints, newHints map[state.PodRef]cluster.NodeID
	// countsHosts is set if some pod must spread, so that it matters whether an emptied node still counts as a domain.
	countsHosts bool
}

func newShrinking(nodes int, templates []*cluster.Template) shrinking {
	return shrinking{
		isBusy:   make([]bool, nodes),
		spent:    map[*cluster.Budget]int{},
		hints:    map[state.PodRef]cluster.NodeID{},
		newHints: map[state.PodRef]cluster.NodeID{},
		countsHosts: slices.ContainsFunc(templates, func(t *cluster.Template) bool {
			return slices.ContainsFunc(t.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
				return c.WhenUnsatisfiable == corev1.DoNotSchedule
			})
		}),
	}
}

// candidacy is where a node stands on its way out.
type candidacy struct {
	// isUnneeded has held without a break since unneededSince.
	isUnneeded    bool
	unneededSince engine.Time
	needsDrain    bool
	// isEmptied is set once this loop's trial has moved its pods, so that no other pod is moved here.
	isEmptied    bool
	hasSoftTaint bool
	// A node that could not be emptied is left alone until retryAt. It failed on the view's version failedOn.
	retryAt  engine.Time
	failedOn int
	// removal is set while it is being removed.
	removal *removal
}

// findUnneeded tries to empty each node that is little used. The moves that succeed stand for the rest of the loop.
func (a *autoscaler) findUnneeded(trial *decide.Trial) {
	candidates := a.findCandidates()
	parallelism := a.config.MaxScaleDownParallelism
	loops := int(min(1e6, max(1, a.config.UnneededTime/a.config.ScanInterval)))
	limit := min(len(a.unneeded), parallelism*(loops-1)) + 2*parallelism

	clear(a.spent)
	var unneeded []cluster.NodeID
	for _, id := range candidates {
		if len(unneeded) == limit {
			a.log.Keep(id, record.KeptByParallelism)
			if limit > len(a.unneeded) {
				a.ticker.Wake()
			}
		} else if reason := a.tryToEmpty(trial, id); reason != "" {
			a.leaveAlone(id, reason)
		} else {
			unneeded = append(unneeded, id)
		}
	}
	a.hints, a.newHints = a.newHints, a.hints
	clear(a.newHints)

	for _, id := range a.unneeded {
		n := &a.nodes[id]
		if n.isUnneeded && !n.isEmptied && a.Version == a.lastVersion {
			// Only the random order of the waiting pods has made it needed, which can go back and forth for ever.
			a.repeats.Tried(&a.aborted)
		}
		n.isUnneeded = n.isUnneeded && n.isEmptied
	}
	for _, id := range unneeded {
		n := &a.nodes[id]
		if !n.isUnneeded {
			n.unneededSince = a.Engine.Now()
		}
		n.isUnneeded = true
		n.isEmptied = false
	}
	a.unneeded = unneeded
}

// findCandidates lists the nodes that are worth a trial: the empty ones first, and then those of the last loop.
func (a *autoscaler) findCandidates() []cluster.NodeID {
	var empty, previous, others []cluster.NodeID
	for _, id := range a.known {
		n := &a.nodes[id]
		if a.isBusy[id] || n.group == nil || !n.exists || n.removal != nil || a.IsUpcoming(id) {
			continue
		}
		switch reason := a.whyNoCandidate(id); {
		case reason != "":
			a.log.Keep(id, reason)
			a.isBusy[id] = reason == record.KeptByUtilization && len(n.guests) == 0
		case a.isLeftAlone(n):
		case len(n.guests) == 0 && !slices.ContainsFunc(a.PodsOn(id), a.mustMove):
			empty = append(empty, id)
		case n.isUnneeded:
			previous = append(previous, id)
		default:
			others = append(others, id)
		}
	}
	return slices.Concat(empty, previous, others)
}

func (a *autoscaler) whyNoCandidate(id cluster.NodeID) record.KeptBy {
	described := &a.Nodes()[id]
	threshold := a.config.UtilizationThreshold
	if _, hasGPUs := a.gpuResource(described.Allocatable); hasGPUs {
		threshold = a.config.GPUUtilizationThreshold
	}
	switch pool := a.nodes[id].group.pool; {
	case a.utilization(id) > threshold:
		return record.KeptByUtilization
	case pool.size <= pool.Min:
		return record.KeptByMin
	case described.Annotations[annotation.ScaleDownDisabled] == "true":
		return record.KeptByDisabling
	}
	return ""
}

func (a *autoscaler) utilization(id cluster.NodeID) float64 {
	if !a.config.IgnoreDaemonSetsUtilization && a.Status(id)&cluster.Unreachable == 0 {
		return a.requestedShare(id, nil)
	}
	return a.requestedShare(id, func(p *fleet.Pod) bool {
		return p.Origin.Daemon && a.config.IgnoreDaemonSetsUtilization || a.isStuckTerminating(p)
	})
}

// requestedShare is the larger of a node's CPU and memory, or else its GPUs. It leaves out the pods that ignores picks.
func (a *autoscaler) requestedShare(id cluster.NodeID, ignores func(*fleet.Pod) bool) float64 {
	of := func(r cluster.Resource) float64 {
		cell := a.Use(id, r)
		if ignores == nil {
			return share(cell.Requested, cell.Allocatable)
		}
		for _, p := range a.PodsOn(id) {
			if ignores(p) {
				cell.Requested -= p.Requests[r]
			}
			if ignores(p) && p.Origin.Daemon { // The room that they take is no use to others either.
				cell.Allocatable -= p.Requests[r]
			}
		}
		return share(cell.Requested, cell.Allocatable)
	}
	if gpu, has := a.gpuResource(a.Nodes()[id].Allocatable); has {
		return of(gpu)
	}
	return max(of(cluster.CPU), of(cluster.Memory))
}

// leaveAlone notes that a node could not be emptied.
func (a *autoscaler) leaveAlone(id cluster.NodeID, reason record.KeptBy) {
	n := &a.nodes[id]
	a.log.Keep(id, reason)
	n.retryAt = a.Engine.Now().Add(a.config.RecheckTimeout)
	n.failedOn = a.Version
	if reason == record.KeptBySystemPod { // That ends with time alone.
		n.failedOn = -1
		a.ticker.WakeBy(n.retryAt)
	}
	if reason == record.KeptByLocalVolume {
		a.hasKeptLocalVolume = true
	}
}

// isLeftAlone reports whether a node has failed a trial too recently for another.
func (a *autoscaler) isLeftAlone(n *node) bool {
	if n.retryAt == 0 {
		return false
	}
	if n.failedOn == a.lastVersion && n.retryAt < a.firstChange && a.firstChange != engine.Forever {
		// The loops that were slept through would have tried it again and again, with the same result.
		period := max(1, (a.config.RecheckTimeout+a.config.ScanInterval-1)/a.config.ScanInterval) * a.config.ScanInterval
		n.retryAt = n.retryAt.Add((a.firstChange - 1).Sub(n.retryAt).Truncate(period) + period)
	}
	if n.retryAt <= a.Engine.Now() {
		n.retryAt = 0
		return false
	}
	if n.failedOn != a.Version {
		a.ticker.WakeBy(n.retryAt)
	}
	return true
}

// tryToEmpty moves a node's pods elsewhere in the loop's trial, or returns why it cannot.
func (a *autoscaler) tryToEmpty(outer *decide.Trial, id cluster.NodeID) record.KeptBy {
	pods, reason := a.podsToMove(id)
	if reason != "" {
		return reason
	}
	n := &a.nodes[id]
	n.isEmptied = true
	trial := a.BeginTrial()
	for _, p := range pods {
		trial.Remove(&p.PodInfo)
	}
	for _, p := range pods {
		to := a.findPlace(trial, p)
		if to == cluster.NoNode {
			trial.Undo()
			n.isEmptied = false
			if p.HasLocalVolume() {
				return record.KeptByLocalVolume
			}
			return record.KeptByNoRoom
		}
		a.Place(trial, p, to)
		a.newHints[p.Ref] = to
	}
	trial.Keep()
	if a.countsHosts {
		outer.RemoveNode(id)
	}
	for _, p := range pods {
		a.addGuest(p, p.Node)
		for _, budget := range p.Budgets {
			a.spent[budget]++
		}
	}
	n.needsDrain = len(pods) > 0
	return ""
}

func (a *autoscaler) findPlace(trial *decide.Trial, p *fleet.Pod) cluster.NodeID {
	accepts := func(id cluster.NodeID) bool {
		n := &a.nodes[id]
		return !n.isEmptied && n.removal == nil && n.exists
	}
	fits := func(id cluster.NodeID) bool { return a.Fits(trial, p, id) && !a.IsUpcoming(id) }
	a.Resolve(p)
	if hint, has := a.hints[p.Ref]; has && accepts(hint) && fits(hint) {
		return hint
	}
	return a.firstFit(a.withRoomForAny(p), func(id cluster.NodeID) bool { return accepts(id) && fits(id) })
}
