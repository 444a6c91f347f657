// Package karpenter launches nodes for the pods that wait, and removes or replaces nodes where that saves money.
//
// Follows pkg/controllers in sigs.k8s.io/karpenter, v1.14.1. Package fit is its scheduler. Its writes meet no
// rate limit, latency or error, and its passes take no time. The real loops run all the time. These sleep until
// something changes or a time limit runs out, and then run when the real ones would.
package karpenter

import (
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
	stallDetector
	troubles
}

// Start adds Karpenter to a run. The state holds no pods yet, and is its own.
func Start(
	env apiserver.Env, nodes *cluster.State, cloud *fleet.Cloud, work *workload.Model, templates []*cluster.Template,
	report func(*record.KarpenterDecision),
) actor.Hooks {
	draws := env.Draws.Name("karpenter").Stream()
	ties := env.Draws.Name("karpenter").Name("domains").Stream()
	call := func(do func()) { do() }
	k := &karpenter{
		spec:      work.Karpenter,
		workloads: work.Workloads,
		solver:    fit.New(work.Karpenter, nodes.Resources(), nodes.Nodes(), templates, rand.New(&ties)),
		cloud:     cloud,
		log:       fleet.NewLog(env, record.ByKarpenter),
		random:    rand.New(&draws),
		report:    report,
		// Late, so that a pass sees what has happened in its own instant.
		timer:         engine.NewAction(env.Engine, call, engine.Late),
		background:    engine.NewAction(env.Engine, call, engine.Late, engine.Background),
		stallDetector: stallDetector{monitor: progress.NewMonitor(env.Engine)},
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
