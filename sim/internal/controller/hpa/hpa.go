// Package hpa is the HorizontalPodAutoscaler controller, with the metrics-server that it reads.
//
// The real controller syncs each HPA every 15 s, and most syncs change nothing. Here each is first worked out with no
// calls, in a preview, and only one that scales goes to a worker. The syncs that must repeat the last have no event.
//
// Follows pkg/controller/podautoscaler, v1.37.
package hpa

import (
	"fmt"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	period = workload.HPASyncPeriod
	// mostTurns is how often an HPA may change direction under a steady load, in a run that would otherwise never end.
	mostTurns = 10
)

type autoscalers struct {
	// The controller's own bucket is that of its scale client. Metrics, and the HPAs with their Events, have one each.
	*controller.Controller[*autoscaler]
	metricsClient, statusClient apiserver.Client

	cluster *state.Cluster
	all     []*autoscaler
	byID    map[cluster.SetID]*autoscaler
	pods    *state.Map[state.Pod, *pod]
	due     *engine.Action[*autoscaler]
	rows    []record.Scaling
}

// autoscaler is one HPA. It is created with its set, and syncs then and every period after.
type autoscaler struct {
	*workload.Set
	// target is what a GET of the scale would return.
	target  apiserver.SetEvent
	created engine.Time
	pods    podGroups
	history history

	// lastSync is the latest sync that was worked out. If that sync repeats, so did each since, with no event.
	lastSync  engine.Time
	repeats   bool
	next      engine.Event
	isSyncing bool

	// turns counts its changes of direction since anything last changed from outside.
	turns     int
	lastStep  int
	stoppedAt engine.Time
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, truth *state.Cluster, work *workload.Model) actor.Hooks {
	c := &autoscalers{
		metricsClient: apiserver.NewClient(config.QPS, config.Burst),
		statusClient:  apiserver.NewClient(config.QPS, config.Burst),
		cluster:       truth,
		byID:          map[cluster.SetID]*autoscaler{},
		pods:          state.NewMap[*pod](env.Columns.Pods),
	}
	c.Controller = controller.New(env, "hpa", config, controller.DefaultRetry(), c.sync)
	c.Events = apiserver.NewEventSender(env.API, "hpa", &c.statusClient)
	c.due = engine.NewAction(env.Engine, c.preview, engine.Late)
	for _, set := range work.Autoscaled() {
		a := &autoscaler{Set: set, created: engine.Never, lastSync: engine.Never, stoppedAt: engine.Never}
		c.byID[set.ID] = a
		c.all = append(c.all, a)
	}
	env.API.FollowSets(c.setChanged)
	c.watchPods()
	return actor.Hooks{AfterEvent: c.afterEvent, Tables: c.addRows, Warnings: c.warnings, Check: c.check}
}

func (c *autoscalers) setChanged(ev apiserver.SetEvent) {
	a := c.byID[ev.Set]
	if a == nil {
		return
	}
	a.target = ev
	if a.created == engine.Never {
		a.created = ev.At
	}
	if a.Load != nil || !a.isWithinBounds(ev.Replicas) {
		c.wake(a)
	}
}

// afterEvent wakes the HPAs because calls may have begun to fail, and restarts those that were stopped.
func (c *autoscalers) afterEvent() {
	for _, a := range c.all {
		wasStopped := a.stoppedAt != engine.Never
		a.turns = 0
		a.stoppedAt = engine.Never
		if wasStopped || a.Load != nil && c.API.MayFail() {
			c.wake(a)
		}
	}
}

// syncFrom returns the time of the first sync that is not before an instant.
func (a *autoscaler) syncFrom(at engine.Time) engine.Time {
	return a.latestSync(at - 1 + engine.Time(period))
}

// latestSync returns the time of the last sync that is not after an instant.
func (a *autoscaler) latestSync(at engine.Time) engine.Time {
	return a.created + (at - a.created).Truncate(period)
}

// wake books the next sync, after a change that may give it something to do.
func (c *autoscalers) wake(a *autoscaler) {
	if a.created == engine.Never || a.isSyncing || a.stoppedAt != engine.Never {
		return
	}
	at := a.syncFrom(max(c.Engine.Now(), a.lastSync+1))
	if c.due.Pending(a.next) && a.next.Time() <= at {
		return
	}
	c.due.Cancel(&a.next)
	a.next = c.due.At(at, a)
}

// preview works a sync out. It hands it to a worker if it would scale, or if its calls might fail.
func (c *autoscalers) preview(a *autoscaler) {
	if a.target.Deleted {
		return
	}
	now := c.Engine.Now()
	if a.repeats {
		a.history.repeatUntil(now.Add(-period))
	}
	a.lastSync = now
	a.repeats = false
	if c.API.MayFail() && c.Engine.Driven() {
		c.handOver(a)
		return
	}
	current := a.target.Replicas
	d := a.decide(now, current)
	if d.replicas != current {
		c.handOver(a)
		return
	}
	a.history.propose(now, d.proposal, a.HPA)
	next := now.Add(period)
	if a.isSettled(d.proposal) {
		a.repeats = d.proposal != noProposal
		next = a.nextNewProposal(now, d.proposal)
	}
	if next != engine.Forever {
		a.next = c.due.At(next, a)
	}
}

func (c *autoscalers) handOver(a *autoscaler) {
	a.isSyncing = true
	c.Queue.Add(a)
}

// nextNewProposal returns the first sync at which the load alone may lead to another proposal, or engine.Forever.
func (a *autoscaler) nextNewProposal(at engine.Time, proposal int) engine.Time {
	// A change to any pod makes the rest of the search void, so it goes only so far.
	const mostSyncs = 240
	if !a.readsMetrics(a.target.Replicas) {
		return engine.Forever
	}
	for range mostSyncs {
		change := a.Load.NextChange(at)
		if change == engine.Forever {
			return change
		}
		at = a.syncFrom(change)
		if a.propose(a.Load.At(at), a.target.Replicas) != proposal {
			break
		}
	}
	return at
}

// noteTurn stops an HPA that can only go on flapping, which Kubernetes would let it do for ever.
func (c *autoscalers) noteTurn(a *autoscaler, step int) {
	now := c.Engine.Now()
	if !c.CutOff && a.Load != nil && now >= a.Load.LastChange() && step*a.lastStep < 0 {
		a.turns++
	}
	a.lastStep = step
	if a.turns == mostTurns {
		a.stoppedAt = now
	}
}

func (c *autoscalers) addRows(result *record.Result) {
	if result.Scaling == nil {
		result.Scaling = []record.Scaling{}
	}
	result.Scaling = append(result.Scaling, c.rows...)
}

func (c *autoscalers) warnings(*record.Result) (warnings []string) {
	warned := map[*workload.Workload]bool{} // One copy speaks for all.
	for _, a := range c.all {
		var problem string
		switch {
		case warned[a.Workload]:
			continue
		case a.stoppedAt != engine.Never:
			problem = fmt.Sprintf("kept scaling up and down under a steady load, so it was stopped at %.0f s "+
				"to let the run end; set until to let it go on", a.stoppedAt.Seconds())
		case a.pods.lackedRequest:
			problem = "could not work out a utilization while a pod had a container with no CPU request"
		default:
			continue
		}
		warned[a.Workload] = true
		warnings = append(warnings, "the HPA of "+a.Label()+" "+problem)
	}
	return warnings
}
