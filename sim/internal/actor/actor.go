// Package actor is what a run knows of its actors: the hooks that each may bring.
//
// Inside the control plane, actors meet only in the API server. The hooks are for the outside world, which
// acts on machines directly: a power cut reaches a kubelet through no API.
package actor

import (
	"cmp"
	"strings"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Hooks is what a started actor offers to the run. Each field may be nil.
type Hooks struct {
	// Events holds the actions of [[events]] that this actor carries out.
	Events map[scenario.Action]Handler
	// AfterEvent follows the beginning and the end of every event.
	AfterEvent func()
	// PowerChanged tells that nodes have failed, or have come back.
	PowerChanged func(nodes []cluster.NodeID, down bool)
	// RemoveNodes deletes nodes for good.
	RemoveNodes func([]cluster.NodeID)
	// HasMoreDue reports whether the scenario has something yet to come from this actor, such as an arrival or an event.
	HasMoreDue func() bool
	// Interrupted tells that a spot machine has got its notice. It reports whether the actor will drain the node.
	Interrupted func(cluster.NodeID) bool
	// DisksChanged tells that a node's disks were changed by hand.
	DisksChanged func(cluster.NodeID)
	// VolumeLost tells that a pod's data has gone with a disk.
	VolumeLost func(state.PodRef)
	// WhyHeld says why a Job that waits for admission has not got it.
	WhyHeld func(state.JobRef) string
	// HeldFor notes what the pods of such a Job wait for from now, which is otherwise quota. It only measures.
	HeldFor func(state.JobRef, record.Cause)
	// SubmitTopology hands a topology to its scheduler.
	SubmitTopology func(cluster.SetID)

	// Metrics holds formulas for metrics of the catalog. One that no actor brings is null.
	Metrics map[string]Formula
	// Tables adds the actor's rows to a finished run, before the metrics are computed.
	Tables func(*record.Result)
	// Warnings names what did not go as the scenario meant it to.
	Warnings func(*record.Result) []string
	// Check recounts the actor's own state, and reports a difference.
	Check func() error
}

// Formula computes a metric over some workloads, with the measured interval ending at to. NaN stands for null.
type Formula func(covers func(*workload.Workload) bool, to engine.Time) float64

// Handler begins an event. It returns how to end one that takes `for`, and whether it found its target.
type Handler func(*Event) (end func(), hit bool)

// Event is one of a scenario's events, with its target looked up.
type Event struct {
	*scenario.Event
	// Nodes lists the slots that may hold a node that it Covers. When it is played, just those are left that do.
	Nodes []cluster.NodeID
	// Covers is nil unless the event names nodes or machines.
	Covers func(*cluster.Node) bool
	// Target is nil unless the event names a workload.
	Target *workload.Workload
	// Revision is what a rollout leads to.
	Revision int
	// Surge holds the slots of the nodes that an upgrade adds.
	Surge []cluster.NodeID
}

// Label names the event and its target.
func (e *Event) Label() string {
	return strings.TrimSpace(string(e.Do) + " " + cmp.Or(e.Name, e.Workload, e.Node, e.Pool, e.Type, e.Zone, string(e.CapacityType)))
}
