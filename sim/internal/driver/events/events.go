// Package events plays a scenario's [[events]]: the operators and the bad luck.
// They stand outside the control plane, so they act on the true state, unthrottled.
package events

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller/heron"
	"github.com/ksim/ksim/sim/internal/controller/nodelifecycle"
	"github.com/ksim/ksim/sim/internal/kubelet"
	"github.com/ksim/ksim/sim/internal/provisioner"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Event is a scenario's event, with its target looked up.
type Event struct {
	*scenario.Event
	Nodes []cluster.NodeID
	// The rest describes a workload: its sets, and the template of its Jobs if it has any.
	WorkloadID cluster.WorkloadID
	Sets       []cluster.SetID
	Jobs       *state.JobTemplate
}

// Label names the event and its target.
func (e *Event) Label() string {
	return strings.TrimSpace(string(e.Do) + " " + cmp.Or(e.Name, e.Workload, e.Node, e.Pool, e.Zone))
}

// Player is the actor, and holds what events act on.
type Player struct {
	apiserver.Env
	Cluster     *state.Cluster
	Kubelets    *kubelet.Kubelets
	Provisioner *provisioner.Provisioner
	// Nodes is needed only for fail_node and drain.
	Nodes *nodelifecycle.Controller
	// Topologies is nil in a run that has none.
	Topologies *heron.Client

	// Played lists the events that have begun.
	Played   []record.Event
	warnings []string
	// holds counts the events that keep a node in a status, since they may overlap.
	holds map[hold]int
}

type hold struct {
	node   cluster.NodeID
	status cluster.NodeStatus
}

// Start schedules the events.
func (p *Player) Start(events []Event) {
	p.holds = map[hold]int{}
	// Late, so that an event finds what was submitted at its own instant.
	act := engine.NewAction(p.Engine, func(do func()) {
		do()
		p.Provisioner.Rouse()
	}, engine.Driving, engine.Late)
	for i := range events {
		e := &events[i]
		act.At(engine.Time(e.At), func() {
			played := record.Event{At: record.Time(e.At), Until: record.Never, Label: e.Label()}
			end, hit := p.begin(e)
			if !hit {
				p.warnings = append(p.warnings, fmt.Sprintf("the event %s at %v found nothing to act on", e.Label(), e.At))
			}
			if e.For != nil {
				played.Until = record.Time(act.After(*e.For, end).Time())
			}
			p.Played = append(p.Played, played)
		})
	}
}

// Warnings names the events that did not do what they were meant to.
func (p *Player) Warnings() []string {
	if p.Nodes != nil && p.Nodes.BlockedByBudgets() > 0 {
		return append(p.warnings, fmt.Sprintf("a drain had not finished by the end: disruption budgets held %d pods on its nodes", p.Nodes.BlockedByBudgets()))
	}
	return p.warnings
}

// begin starts an event. It returns how to end one that takes `for`, and whether it found its target.
func (p *Player) begin(e *Event) (end func(), hit bool) {
	switch e.Do {
	case scenario.APIErrors, scenario.APILatency, scenario.ClockSkew:
		return p.API.BeginFault(apiserver.Fault{Event: e.Event, Workload: e.WorkloadID}), true
	case scenario.AddNodes:
		p.API.Direct().UpdateNodes(apiserver.NodeEvent{Nodes: e.Nodes, Status: cluster.Absent})
		return nil, true
	case scenario.FailNode, scenario.Drain, scenario.Cordon, scenario.FailDisk:
		nodes := slices.DeleteFunc(slices.Clone(e.Nodes), func(node cluster.NodeID) bool { return p.Cluster.Status(node)&cluster.Absent != 0 })
		p.switchNodes(e, nodes, true)
		return func() { p.switchNodes(e, nodes, false) }, len(nodes) > 0
	}
	return nil, p.actOnWorkload(e)
}
