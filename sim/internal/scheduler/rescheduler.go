// The rescheduler is ksim's own. It stands for a loop inside the scheduler, which shares its cache and its tokens.

package scheduler

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/record"
)

// maxBusyPasses is how many passes may evict, or ask for another, while no pod completes and nothing more is due.
// A run with no fixed end then goes on without the rescheduler, until a pod does complete.
const maxBusyPasses = 1000

// rescheduler runs the passes of a plugin, and sends its evictions.
type rescheduler struct {
	*Scheduler
	plugin *profile.Rescheduler
	ticker *controller.Ticker
	evict  *apiserver.Call[eviction]
	// markNominated tells autoscalers where room is being made for a pod.
	markNominated *apiserver.Call[unschedulableMark]
	// makingRoom lists the evictions for a waiting pod whose victims have yet to go.
	makingRoom []eviction
	hasMoreDue func() bool

	isBooked, isStalled bool
	busyPasses          int
	// firstStall is engine.Never until it has stalled.
	firstStall engine.Time
}

// StartRescheduler starts the passes of a plugin. hasMoreDue reports whether the scenario has arrivals or events to come.
func (s *Scheduler) StartRescheduler(plugin *profile.Rescheduler, hasMoreDue func() bool) {
	r := &rescheduler{Scheduler: s, plugin: plugin, hasMoreDue: hasMoreDue, firstStall: engine.Never}
	s.rescheduler = r
	r.ticker = controller.NewTicker(s.Engine, plugin.Period, r.runPass, engine.Background)
	// A pass over a cluster with no pods can do nothing, and so must not make the run longer.
	s.Engine.KeepAlive(func() bool {
		return r.isBooked && (s.cache.PodCount() > 0 || s.queue.depths[inUnschedulablePods].Level() > 0)
	})
	r.evict = apiserver.NewCall(s.API, apiserver.Route[eviction]{
		Name:  "evict",
		Op:    apiserver.Op{Verb: apiserver.Create, Resource: apiserver.Pods},
		Serve: func(store *apiserver.Store, ev eviction) error { return store.EvictPod(ev.victim) },
		Done:  r.finishEvicting,
	})
	r.markNominated = apiserver.NewCall(s.API, apiserver.Route[unschedulableMark]{
		Name: "nominate", Op: patchPod, Serve: serveMark,
	})
	// The cache tells of the other changes. A pod that becomes Ready may let its budget spare another.
	const changes = apiserver.PodUnschedulable | apiserver.PodRunning | apiserver.PodReadiness
	s.API.WatchPods("rescheduler", changes, func(apiserver.PodEvent) { r.wake() })
}

func (r *rescheduler) wake() {
	if !r.isBooked && !r.isStalled {
		r.isBooked = true
		r.ticker.Wake()
	}
}

// runPass books its successor through wake, and so never asks the ticker for one.
func (r *rescheduler) runPass() (again bool) {
	r.isBooked = false
	if r.isStalled {
		return false
	}
	pass := &reschedulingPass{rescheduler: r}
	wantsAnother := r.plugin.Reschedule(pass)
	pass.isOver = true

	switch {
	case r.CutOff || r.hasMoreDue():
		r.busyPasses = 0
	// Evictions set timers of their own, so only a pass without any can tell that the run goes on anyway.
	case pass.hasEvicted || wantsAnother && !r.Engine.Driven():
		r.busyPasses++
	}
	if r.busyPasses >= maxBusyPasses {
		r.isStalled = true
		if r.firstStall == engine.Never {
			r.firstStall = r.Engine.Now()
		}
	}
	if wantsAnother {
		r.wake()
	}
	return false
}

// finishEvicting takes back an eviction that was refused.
func (r *rescheduler) finishEvicting(ev eviction, err error) {
	if err == nil || errors.Is(err, apiserver.ErrNotFound) {
		return
	}
	if victim := r.pods.Get(ev.victim); victim != nil {
		victim.evicted = false
	}
	if errors.Is(err, apiserver.ErrUnavailable) {
		r.wake()
	}
	if !slices.Contains(r.makingRoom, ev) {
		return
	}
	// The room will not be whole, so it is kept no longer.
	r.makingRoom = slices.DeleteFunc(r.makingRoom, func(other eviction) bool { return other.preemptor == ev.preemptor })
	if p := r.pods.Get(ev.preemptor); p != nil {
		if p == r.cycle.pod && len(r.cycle.victims) == 0 {
			r.cycle.preemption.Node = cluster.NoNode
		}
		r.nominate(p, cluster.NoNode)
		r.markNominated.Send(r.client, unschedulableMark{p.Ref, cluster.NoNode})
	}
}

// podGone hears of a pod that has finished or been deleted.
func (r *rescheduler) podGone(p *podState, phase record.Phase) {
	if p.evicted {
		r.makingRoom = slices.DeleteFunc(r.makingRoom, func(ev eviction) bool { return ev.victim == p.Ref })
	} else if phase == record.PhaseSucceeded && !p.Terminating {
		r.busyPasses = 0
		r.isStalled = false
	}
}

// isMakingRoomFor reports whether a pod should keep its nomination, since victims are still leaving a node that may take it.
func (r *rescheduler) isMakingRoomFor(p *podState) bool {
	return p.Nominated != cluster.NoNode && r.cache.Status(p.Nominated)&^cluster.DeletionCandidate == 0 &&
		slices.ContainsFunc(r.makingRoom, func(ev eviction) bool { return ev.preemptor == p.Ref })
}

func (r *rescheduler) warnings() []string {
	if r == nil || r.firstStall == engine.Never {
		return nil
	}
	return []string{fmt.Sprintf("the plugin %s was stopped at %v so that the run could end, "+
		"after %d busy passes in which no pod completed; to let it go on, set until",
		r.plugin.Name, r.firstStall.Sub(0), maxBusyPasses)}
}
