package autoscaler

import (
	"strings"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/progress"
)

// Follows pkg/core/scaleup/orchestrator.

// mostCores is the default of --cores-total.
const mostCores = 320_000

// growth is the part of the autoscaler that adds nodes.
type growth struct {
	orders []*order
	// hosts lists the nodes that have guests.
	hosts []cluster.NodeID
	// An order that follows a removal or a failure may only undo it, which could go on for ever. See package progress.
	repeats  *progress.Monitor
	repeated progress.Streak
	// An order that follows a removal at once finds the run driven by that removal's own timers. So idleRepeats
	// counts the latest such orders before each of which some loop found nothing due, as hasBeenIdle notes.
	idleRepeats   int
	hasBeenIdle   bool
	hasHadSetback bool
	troubles
}

// mostRepeats is how often an order may follow a setback, once nothing is due from outside.
const mostRepeats = 10

// option is an order that one group could fill.
type option struct {
	group *group
	nodes int
	// pods lists those that it would help.
	pods []*fleet.Pod
}

// similarPods is pods that the filters cannot tell apart.
type similarPods []*fleet.Pod

// prospect is a group that can grow, with the pods that fit an empty node of it.
type prospect struct {
	group *group
	pods  []similarPods
	// free is what an empty node has left beside the pods of DaemonSets.
	free cluster.Amounts
}

// planGrowth returns what to order, if anything. While all the pods that need a node are new, nothing may be removed either.
func (a *autoscaler) planGrowth(unfit []*fleet.Pod) (plan []option, mayShrink bool) {
	if len(unfit) == 0 {
		return nil, true
	}
	prospects := a.findProspects(unfit)
	unfit, areNew := a.oldEnough(unfit)
	if len(unfit) == 0 || areNew {
		return nil, !areNew
	}
	if a.ordersInVain() {
		a.hasGivenUp = true
		return nil, true
	}

	var options []option
	for _, p := range prospects {
		if o := a.estimate(p, unfit); o.nodes > 0 {
			options = append(options, o)
		}
	}
	if len(options) == 0 {
		return nil, true
	}
	best := a.expand(options)
	if a.config.BalanceSimilarNodeGroups {
		return a.balance(best, prospects), true
	}
	return []option{best}, true
}

// oldEnough leaves out the pods that new_pod_scale_up_delay holds back. It also reports
// whether the rest are all so new that more of their kind may follow.
func (a *autoscaler) oldEnough(pods []*fleet.Pod) (old []*fleet.Pod, areNew bool) {
	const anyPod, gpuPod = 2 * time.Second, 30 * time.Second
	now := a.Engine.Now()
	oldest, oldestWithGPU := engine.Forever, engine.Forever
	for _, p := range pods {
		if due := p.Created.Add(a.config.NewPodScaleUpDelay); due > now {
			a.ticker.WakeBy(due)
			continue
		}
		old = append(old, p)
		oldest = min(oldest, p.Created)
		if _, has := a.gpuResource(p.Requests); has {
			oldestWithGPU = min(oldestWithGPU, p.Created)
		}
	}
	areNew = len(old) > 0 && now.Sub(oldest) < anyPod || oldestWithGPU != engine.Forever && now.Sub(oldestWithGPU) < gpuPod
	if areNew {
		a.ticker.Wake()
	}
	return old, areNew
}

// gpuResource returns the kind of GPU of which something has an amount: ksim's own devices, or those of an import.
func (a *autoscaler) gpuResource(amounts cluster.Amounts) (cluster.Resource, bool) {
	for r := cluster.GPU; int(r) < len(a.Resources()); r++ {
		if amounts[r] > 0 && (r == cluster.GPU || strings.HasSuffix(a.Resources()[r], ".com/gpu")) {
			return r, true
		}
	}
	return 0, false
}

// findProspects tries each kind of pod on a new node of each group. It also notes what each pod now waits for.
func (a *autoscaler) findProspects(unfit []*fleet.Pod) (prospects []prospect) {
	kinds := groupByClass(unfit)
	canBeHelped := map[*cluster.Class]bool{}
	for _, p := range a.pools {
		for _, g := range p.groups {
			found := a.tryNewNode(g, kinds)
			if len(found.pods) == 0 {
				continue
			}
			if a.roomIn(g) == 0 {
				a.noteFull(g)
				continue
			}
			for _, pods := range found.pods {
				canBeHelped[pods[0].Class] = true
			}
			if g.backoffEnd > a.Engine.Now() {
				a.wakeToRetry(g.backoffEnd)
			} else if !a.isUnhealthy(g.Members) {
				prospects = append(prospects, found)
			}
		}
	}
	for _, p := range unfit {
		a.Waits.AwaitNode(p.Ref, canBeHelped[p.Class])
	}
	return prospects
}

func (a *autoscaler) ordersInVain() bool {
	return a.repeats.Stalled(a.repeated, mostRepeats) || a.idleRepeats >= mostRepeats && a.hasBeenIdle
}

func (a *autoscaler) countRepeat() {
	a.repeats.Tried(&a.repeated)
	a.idleRepeats++
	if !a.hasBeenIdle {
		a.idleRepeats = 0
	}
	a.hasBeenIdle = false
}

func (a *autoscaler) wakeToRetry(at engine.Time) {
	if a.ordersInVain() {
		a.hasGivenUp = true
	} else {
		a.ticker.WakeBy(at)
	}
}

func groupByClass(pods []*fleet.Pod) (kinds []similarPods) {
	index := map[*cluster.Class]int{}
	for _, p := range pods {
		i, known := index[p.Class]
		if !known {
			i = len(kinds)
			index[p.Class] = i
			kinds = append(kinds, nil)
		}
		kinds[i] = append(kinds[i], p)
	}
	return kinds
}

func (a *autoscaler) tryNewNode(g *group, kinds []similarPods) prospect {
	found := prospect{group: g}
	slots := a.freeSlots(g, 1)
	if len(slots) == 0 {
		a.lackedSlots = true
		return found
	}
	trial := a.BeginTrial()
	defer trial.Undo()
	a.Open(trial, slots[0])
	for _, cell := range a.Cells().Of(slots[0]) {
		found.free = append(found.free, cell.Free())
	}
	for _, pods := range kinds {
		switch p := pods[0]; {
		case !a.Fits(trial, p, slots[0]):
		case a.needsReportedRoom(p):
			a.noteUnreportedRoom(p)
		default:
			found.pods = append(found.pods, pods)
		}
	}
	return found
}

// freeSlots returns up to so many slots for new nodes of a group.
func (a *autoscaler) freeSlots(g *group, most int) (slots []cluster.NodeID) {
	for _, id := range g.Orderable {
		if len(slots) == most {
			break
		}
		if a.Status(id) == cluster.Absent && !a.nodes[id].exists && len(a.PodsOn(id)) == 0 && a.cloud.IsFree(id) {
			slots = append(slots, id)
		}
	}
	return slots
}

// roomIn returns how many nodes a group may gain, by its pool's max and the limits of the whole cluster.
func (a *autoscaler) roomIn(g *group) int {
	room := g.pool.Max - g.pool.size
	if total := a.config.MaxNodesTotal; total > 0 {
		room = min(room, total-len(a.known))
	}
	var milliCPU int64
	for _, id := range a.known {
		milliCPU += a.Use(id, cluster.CPU).Allocatable
	}
	if each := a.template(g).Allocatable[cluster.CPU]; each > 0 {
		room = int(min(int64(room), (mostCores*1000-milliCPU)/each))
	}
	return max(0, room)
}

// template describes a new node of a group.
func (a *autoscaler) template(g *group) *cluster.Node {
	return &a.Nodes()[g.Orderable[len(g.Orderable)-1]]
}
