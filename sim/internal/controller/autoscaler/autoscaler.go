// Package autoscaler is Cluster Autoscaler. Each loop tries to grow the cluster, and then to shrink it.
//
// Follows pkg/core/static_autoscaler.go and pkg/loop in sigs.k8s.io/cluster-autoscaler, for Kubernetes v1.37.
// Its writes meet no rate limit, latency or error. The real loop runs all the time. This one sleeps until
// something changes or a time limit runs out, and then runs when the real one would.
package autoscaler

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/progress"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type autoscaler struct {
	*fleet.View
	config *scenario.Autoscaler
	cloud  *fleet.Cloud
	log    *fleet.Log
	random *rand.Rand
	ticker *controller.Ticker
	timer  *engine.Action[func()]

	workloads []*workload.Workload
	pools     []*pool
	nodes     []node
	// known lists the nodes that have joined or are upcoming, in order. lastUsed is where the last search ended.
	known    []cluster.NodeID
	lastUsed int
	roomy    []int
	// extraLoops counts the loops that follow at once, after an order or a removal.
	extraLoops int
	// firstChange is the time of the first change since the last loop, or engine.Forever.
	firstChange engine.Time
	// lastVersion is the view's at the end of that loop.
	lastVersion int

	growth
	shrinking
}

type pool struct {
	*workload.Pool
	groups []*group
	// size counts its machines, and leaving those of them that are being removed.
	size, leaving int
	wasAtMax      bool
}

// group is what Cluster Autoscaler calls a node group.
type group struct {
	workload.NodeGroup
	pool *pool
	size int
	backoff
}

type node struct {
	// group is nil for a node that is not autoscaled.
	group *group
	// exists is set from its order until its removal.
	exists bool
	// guests lists the pods that this loop's trial has put here.
	guests []*fleet.Pod
	candidacy
}

// Start adds the autoscaler to a run.
func Start(
	env apiserver.Env, sc *scenario.Scenario, own fleet.Plugins, cloud *fleet.Cloud, work *workload.Model, templates []*cluster.Template,
) actor.Hooks {
	draws := env.Draws.Name("cluster-autoscaler").Stream()
	a := &autoscaler{
		config:      sc.Autoscaler,
		cloud:       cloud,
		workloads:   work.Workloads,
		log:         fleet.NewLog(env, record.ByClusterAutoscaler),
		random:      rand.New(&draws),
		nodes:       make([]node, len(env.API.Nodes())),
		firstChange: engine.Forever,
	}
	a.View = fleet.NewView(env, "cluster-autoscaler", own, work, a)
	if a.config.StorageCapacityTracking {
		a.WatchDisks("cluster-autoscaler")
	}
	// Late, so that a loop sees what has happened in its own instant.
	a.ticker = controller.NewTicker(env.Engine, a.config.ScanInterval, a.loop, engine.Late)
	a.timer = engine.NewAction(env.Engine, func(do func()) { do() })
	a.repeats = progress.NewMonitor(env.Engine)
	a.shrinking = newShrinking(len(a.nodes), templates)
	for _, spec := range work.Pools {
		a.addPool(spec)
	}
	for id := range cluster.NodeID(len(a.nodes)) {
		if a.Status(id)&cluster.Absent == 0 {
			a.Joined(id, true)
		}
	}
	a.ticker.Wake()
	return actor.Hooks{
		Events:     map[scenario.Action]actor.Handler{scenario.Stockout: cloud.BeginStockout},
		AfterEvent: a.repeats.Changed,
		Tables:     a.addTables,
		Warnings:   a.warnings,
		Check:      a.check,
	}
}

func (a *autoscaler) addPool(spec *workload.Pool) {
	p := &pool{Pool: spec}
	a.pools = append(a.pools, p)
	for _, described := range spec.Groups {
		g := &group{NodeGroup: described, pool: p}
		p.groups = append(p.groups, g)
		for _, id := range g.Members {
			a.nodes[id].group = g
		}
	}
}

// Ignores implements fleet.Listener. Expendable pods neither cause an order nor keep a node.
func (a *autoscaler) Ignores(pod *state.PodSpec) bool {
	return pod.Class.Priority < a.config.ExpendablePodsPriorityCutoff
}

// Changed implements fleet.Listener.
func (a *autoscaler) Changed(id cluster.NodeID) {
	if id != cluster.NoNode && a.nodes[id].group != nil && a.nodes[id].exists {
		a.log.SetIdle(id, max(0, 1-a.requestedShare(id, nil)))
		a.isBusy[id] = false
	}
	if a.firstChange == engine.Forever {
		a.firstChange = a.Engine.Now()
		a.ticker.Wake()
	}
}

// Marked implements fleet.Listener. A pod that has just been found unschedulable starts a loop.
func (a *autoscaler) Marked(p *fleet.Pod) {
	const (
		recent = 10 * time.Second
		// A real loop takes time, and the pods that are marked meanwhile share the next. These figures are assumed.
		loopTime, perPod = 100 * time.Millisecond, 100 * time.Microsecond
	)
	if now := a.Engine.Now(); now.Sub(p.Marked) <= recent {
		a.ticker.PassAt(now.Add(loopTime + time.Duration(len(a.Pending))*perPod))
	}
}

// Joined implements fleet.Listener.
func (a *autoscaler) Joined(id cluster.NodeID, joined bool) {
	a.setKnown(id, joined)
	a.setExists(id, joined)
	if joined {
		a.orders = slices.DeleteFunc(a.orders, func(o *order) bool { return o.node == id })
	}
	if joined && a.nodes[id].group != nil {
		a.log.SetIdle(id, 1)
		a.log.Keep(id, record.KeptByUtilization)
	}
}

func (a *autoscaler) setKnown(id cluster.NodeID, isKnown bool) {
	switch i, found := slices.BinarySearch(a.known, id); {
	case isKnown && !found:
		a.known = slices.Insert(a.known, i, id)
	case !isKnown && found:
		a.known = slices.Delete(a.known, i, i+1)
	}
}

func (a *autoscaler) setExists(id cluster.NodeID, exists bool) {
	n := &a.nodes[id]
	if n.exists == exists {
		return
	}
	delta := 1
	if !exists {
		delta = -1
		a.endRemoval(id)
		n.candidacy = candidacy{}
		a.isBusy[id] = false
		a.log.Gone(id, a.cloud.Name(id))
	}
	n.exists = exists
	if g := n.group; g != nil {
		g.size += delta
		g.pool.size += delta
	}
}

// loop always returns false, since it books its next pass itself.
func (a *autoscaler) loop() bool {
	a.runOnce()
	a.firstChange = engine.Forever
	a.lastVersion = a.Version
	if a.extraLoops > 0 {
		a.extraLoops--
		a.ticker.PassAt(a.Engine.Now())
	}
	return false
}

// acted has two more loops follow at once.
func (a *autoscaler) acted() { a.extraLoops = 2 }

func (a *autoscaler) runOnce() {
	a.hasBeenIdle = a.hasBeenIdle || !a.Engine.Driven()
	a.checkOrders()
	if a.isUnhealthy(a.known) {
		a.standStill()
		return
	}
	trial := a.BeginTrial()
	unfit := a.placePendingPods(trial)
	plan, mayShrink := a.planGrowth(unfit)
	if a.config.ScaleDownEnabled {
		a.findUnneeded(trial)
	}
	trial.Undo()
	a.clearGuests()

	a.placeOrders(plan)
	if a.config.ScaleDownEnabled {
		a.removeUnneeded(mayShrink)
		a.updateSoftTaints()
	} else {
		a.keepAll(record.KeptByDisabling)
	}
}

// isUnhealthy reports whether too many of some nodes have failed for them to be scaled.
func (a *autoscaler) isUnhealthy(nodes []cluster.NodeID) bool {
	if !a.AnyImpaired() {
		return false
	}
	var joined, unready int
	for _, id := range nodes {
		if a.Status(id)&cluster.Absent == 0 && !a.IsUpcoming(id) {
			joined++
		}
		if a.Status(id)&cluster.Unreachable != 0 {
			unready++
		}
	}
	return unready > a.config.OKTotalUnreadyCount && float64(100*unready) > a.config.MaxTotalUnreadyPercentage*float64(joined)
}

func (a *autoscaler) standStill() {
	a.hasStoodStill = true
	for _, id := range a.known {
		a.nodes[id].isUnneeded = false
	}
	a.keepAll(record.KeptByUnhealthyStatus)
	for _, p := range a.Pending {
		a.Waits.AwaitNode(p.Ref, false)
	}
}

func (a *autoscaler) keepAll(reason record.KeptBy) {
	clear(a.isBusy)
	for _, id := range a.known {
		if n := &a.nodes[id]; n.group != nil && n.exists && !a.IsUpcoming(id) {
			a.log.Keep(id, reason)
		}
	}
}
