// Package karpenter launches nodes for the pods that wait, and removes or replaces nodes where that saves money.
//
// Follows pkg/controllers in sigs.k8s.io/karpenter, v1.14.1. Package fit is its scheduler. Its writes meet no
// rate limit, latency or error, and its passes take no time. The real loops run all the time. These sleep until
// something changes or a time limit runs out, and then run when the real ones would.
package karpenter

import (
	"math"
	"math/rand/v2"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/internal/progress"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type karpenter struct {
	*fleet.View
	spec      *workload.Karpenter
	workloads []*workload.Workload
	solver    *fit.Solver
	cloud     *fleet.Cloud
	log       *fleet.Log
	random    *rand.Rand
	// report is nil if nobody asks for the decisions.
	report func(*record.KarpenterDecision)
	// The events of background do not keep a run going.
	timer, background *engine.Action[func()]

	inventory
	batcher
	launcher
	disrupter
	drainer
	unrest
	troubles
}

// Start adds Karpenter to a run. The state holds no pods yet, and is its own.
func Start(
	env apiserver.Env, nodes *cluster.State, cloud *fleet.Cloud, work *workload.Model, templates []*cluster.Template,
	report func(*record.KarpenterDecision),
) actor.Hooks {
	draws := env.Draws.Name("karpenter").Stream()
	call := func(do func()) { do() }
	k := &karpenter{
		spec:      work.Karpenter,
		workloads: work.Workloads,
		solver:    fit.New(work.Karpenter, nodes.Resources(), nodes.Nodes(), templates),
		cloud:     cloud,
		log:       fleet.NewLog(env, record.ByKarpenter),
		random:    rand.New(&draws),
		report:    report,
		// Late, so that a pass sees what has happened in its own instant.
		timer:      engine.NewAction(env.Engine, call, engine.Late),
		background: engine.NewAction(env.Engine, call, engine.Late, engine.Background),
		unrest:     unrest{monitor: progress.NewMonitor(env.Engine)},
	}
	k.View = fleet.NewView(env, "karpenter", fleet.Plugins{Nodes: nodes}, work, k)
	k.OnPod = k.podChanged
	env.Columns.Nodes.FollowShapes(nodes)
	env.API.FollowSets(func(apiserver.SetEvent) { k.noteNews() })
	k.noteNews()
	k.startLauncher()
	k.startDisrupter()
	k.startDrainer()
	k.startInventory()
	return actor.Hooks{
		Events:      map[scenario.Action]actor.Handler{scenario.Stockout: cloud.BeginStockout},
		AfterEvent:  k.noteNews,
		Interrupted: k.interrupted,
		Tables:      k.addTables,
		Warnings:    k.warnings,
		Check:       k.Check,
	}
}

// Ignores implements fleet.Listener. Priority plays no part.
func (*karpenter) Ignores(*state.PodSpec) bool { return false }

// Changed implements fleet.Listener.
func (k *karpenter) Changed(id cluster.NodeID) {
	if id != cluster.NoNode {
		k.touch(id)
	}
	k.wakeBatcher()
	k.wakeDisrupter()
	k.hasNewsForDrains = true
}

func (k *karpenter) podChanged(p *fleet.Pod, ev apiserver.PodEvent) {
	k.traceCause(p, ev)
	if ev.Change&(apiserver.PodBound|apiserver.PodFinished|apiserver.PodDeleted) != 0 {
		k.markUnconsolidated()
	}
	isEvent := ev.Change&(apiserver.PodBound|apiserver.PodFinished|apiserver.PodDeleting) != 0
	if isEvent && !p.Origin.Daemon && ev.Node != cluster.NoNode && k.nodes[ev.Node] != nil {
		k.nodes[ev.Node].notePodEvent(ev.At)
	}
}

// mostRepeats is how often a run without until lets Karpenter act, with no news and no gain.
const mostRepeats = 30

// unrest tells when Karpenter can only go round in circles. That happens where the scheduler does not put
// pods where Karpenter meant them to go, and while all that it could launch is sold out.
type unrest struct {
	monitor *progress.Monitor
	streak  progress.Streak
	// These are the least that its nodes have cost and numbered since the last news.
	leastPrice float64
	leastNodes int
	// replacements counts the evicted pods for which no new one has been seen.
	replacements int
	isSuspended  bool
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

func (k *karpenter) noteRepeat() { k.monitor.Tried(&k.streak) }

// hasStalled reports whether the loops must stand still, so that the run can end.
func (k *karpenter) hasStalled() bool {
	if !k.isSuspended && k.monitor.Stalled(k.streak, mostRepeats) {
		k.isSuspended = true
		k.monitor.Suspend(func() {
			k.isSuspended = false
			k.Changed(cluster.NoNode)
		})
	}
	return k.isSuspended
}
