// Package events plays a scenario's [[events]]: the operators and the bad luck.
// They stand outside the control plane, so they act on the true state, unthrottled.
package events

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type player struct {
	apiserver.Env
	cluster *state.Cluster
	actors  *actor.List

	played   []record.Event
	warnings []string
}

// Start schedules the events. Each goes to the first of the actors with a handler for it, and this is the last.
func Start(env apiserver.Env, c *state.Cluster, actors *actor.List, events []actor.Event) actor.Hooks {
	p := &player{Env: env, cluster: c, actors: actors}
	// They are late, so that an event finds what was submitted at its own instant.
	timer := engine.NewAction(p.Engine, func(do func()) {
		do()
		actors.AfterEvent()
	}, engine.Driving, engine.Late)
	for i := range events {
		timer.At(engine.Time(events[i].At), func() { p.play(&events[i], timer) })
	}
	return actor.Hooks{
		Events:      p.handlers(),
		RemoveNodes: p.removeNodes,
		HasMoreDue:  timer.HasPending,
		Tables:      func(result *record.Result) { result.Events = p.played },
		Warnings:    func(*record.Result) []string { return p.warnings },
	}
}

func (p *player) handlers() map[scenario.Action]actor.Handler {
	return map[scenario.Action]actor.Handler{
		scenario.APIErrors:   p.beginFault,
		scenario.APILatency:  p.beginFault,
		scenario.ClockSkew:   p.beginFault,
		scenario.AddNodes:    instant(p.addNodes),
		scenario.RemoveNodes: instant(p.removeEvent),
		scenario.Stockout:    instant(func(*actor.Event) bool { return false }), // An autoscaler has the real one.
		scenario.Interrupt:   instant(func(*actor.Event) bool { return false }), // No machine is spot.
		scenario.Cordon:      p.cordon,
		scenario.FailNode:    p.failNodes,
		scenario.FailDisk:    p.failDisks,
		scenario.Scale:       instant(p.scale),
		scenario.Rollout:     instant(p.rollOut),
		scenario.SetTTL:      instant(p.setTTL),
		scenario.Suspend:     p.suspend,
		scenario.Resume:      instant(func(e *actor.Event) bool { return p.setSuspended(e, false) }),
		scenario.Expand:      instant(p.expand),
		scenario.Delete:      instant(p.delete),
		scenario.Recreate:    instant(p.delete),
	}
}

// instant makes the handler of an event that has no end.
func instant(do func(*actor.Event) (hit bool)) actor.Handler {
	return func(e *actor.Event) (func(), bool) { return nil, do(e) }
}

func (p *player) play(e *actor.Event, timer *engine.Action[func()]) {
	played := record.Event{At: record.Time(e.At), Until: record.Never, Label: e.Label()}
	if e.Covers != nil {
		e.Nodes = slices.DeleteFunc(e.Nodes, func(node cluster.NodeID) bool { return !e.Covers(&p.cluster.Nodes()[node]) })
	}
	end, hit := p.actors.Handler(e.Do)(e)
	if !hit {
		p.warnings = append(p.warnings, fmt.Sprintf("the event %s at %v found nothing to act on", e.Label(), e.At))
	}
	if e.For != nil && end != nil {
		played.Until = record.Time(timer.After(*e.For, end).Time())
	}
	p.played = append(p.played, played)
}

func (p *player) beginFault(e *actor.Event) (end func(), hit bool) {
	fault := apiserver.Fault{Event: e.Event}
	if e.Target != nil {
		fault.Workload = e.Target.ID
	}
	return p.API.BeginFault(fault), true
}
