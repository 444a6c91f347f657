package actor

import (
	"errors"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// List is the actors of a run, in the order in which they were started. Each method calls one hook of them all.
type List []Hooks

// Handler returns the handler of an action, or nil if no actor has one.
func (l *List) Handler(action scenario.Action) Handler {
	for _, actor := range *l {
		if handler := actor.Events[action]; handler != nil {
			return handler
		}
	}
	return nil
}

// Formula returns the formula of a metric, or nil if no actor has one.
func (l *List) Formula(metric string) Formula {
	for _, actor := range *l {
		if formula := actor.Metrics[metric]; formula != nil {
			return formula
		}
	}
	return nil
}

// AfterEvent calls Hooks.AfterEvent.
func (l *List) AfterEvent() {
	for _, actor := range *l {
		if actor.AfterEvent != nil {
			actor.AfterEvent()
		}
	}
}

// PowerChanged calls Hooks.PowerChanged.
func (l *List) PowerChanged(nodes []cluster.NodeID, down bool) {
	for _, actor := range *l {
		if actor.PowerChanged != nil {
			actor.PowerChanged(nodes, down)
		}
	}
}

// RemoveNodes calls Hooks.RemoveNodes.
func (l *List) RemoveNodes(nodes []cluster.NodeID) {
	for _, actor := range *l {
		if actor.RemoveNodes != nil {
			actor.RemoveNodes(nodes)
		}
	}
}

// HasMoreDue reports whether Hooks.HasMoreDue holds for any actor.
func (l *List) HasMoreDue() bool {
	return slices.ContainsFunc(*l, func(actor Hooks) bool { return actor.HasMoreDue != nil && actor.HasMoreDue() })
}

// OnlyServicesAreLeft reports whether nothing more is due from the scenario, and no pod that runs will end by itself.
// Unlike Engine.Driven, it overlooks the timers that the coming and going of nodes sets.
func (l *List) OnlyServicesAreLeft(c *state.Cluster) bool {
	if l.HasMoreDue() {
		return false
	}
	for _, pod := range c.Pods.All() {
		if pod.Phase == record.PhaseRunning && pod.Duration != state.RunsForever {
			return false
		}
	}
	return true
}

// Interrupted calls Hooks.Interrupted, until one takes the node on.
func (l *List) Interrupted(node cluster.NodeID) bool {
	return slices.ContainsFunc(*l, func(actor Hooks) bool { return actor.Interrupted != nil && actor.Interrupted(node) })
}

// DisksChanged calls Hooks.DisksChanged.
func (l *List) DisksChanged(node cluster.NodeID) {
	for _, actor := range *l {
		if actor.DisksChanged != nil {
			actor.DisksChanged(node)
		}
	}
}

// VolumeLost calls Hooks.VolumeLost.
func (l *List) VolumeLost(pod state.PodRef) {
	for _, actor := range *l {
		if actor.VolumeLost != nil {
			actor.VolumeLost(pod)
		}
	}
}

// SubmitTopology calls Hooks.SubmitTopology.
func (l *List) SubmitTopology(id cluster.SetID) {
	for _, actor := range *l {
		if actor.SubmitTopology != nil {
			actor.SubmitTopology(id)
		}
	}
}

// HeldFor calls the Hooks.HeldFor of the actor that has one.
func (l *List) HeldFor(job state.JobRef, cause record.Cause) {
	for i := range *l {
		if note := (*l)[i].HeldFor; note != nil {
			note(job, cause)
			return
		}
	}
}

// WhyHeld returns the answer of Hooks.WhyHeld, or nothing if no actor has one.
func (l *List) WhyHeld(job state.JobRef) string {
	for _, actor := range *l {
		if actor.WhyHeld != nil {
			return actor.WhyHeld(job)
		}
	}
	return ""
}

// Tables calls Hooks.Tables.
func (l *List) Tables(result *record.Result) {
	for _, actor := range *l {
		if actor.Tables != nil {
			actor.Tables(result)
		}
	}
}

// Warnings gathers those of Hooks.Warnings.
func (l *List) Warnings(result *record.Result) []string {
	var warnings []string
	for _, actor := range *l {
		if actor.Warnings != nil {
			warnings = append(warnings, actor.Warnings(result)...)
		}
	}
	return warnings
}

// Check gathers the errors of Hooks.Check.
func (l *List) Check() error {
	var errs []error
	for _, actor := range *l {
		if actor.Check != nil {
			errs = append(errs, actor.Check())
		}
	}
	return errors.Join(errs...)
}
