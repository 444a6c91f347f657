package state

import "github.com/ksim/ksim/sim/record"

// standing is how a pod counts in its budgets.
type standing struct{ expected, healthy int8 }

// Healthy reports whether a pod runs, and is not on its way out.
func (p *Pod) Healthy() bool {
	return p.Phase == record.PhaseRunning && p.Exists() && !p.Deleting && !p.Halted
}

// Recount brings a pod's budgets up to date. It must follow each change to the pod.
func (p *Pod) Recount() {
	if len(p.Class.Budgets) == 0 {
		return
	}
	var now standing
	// A pod that is going still counts unless its owner has another in its place.
	if !p.Phase.Finished() && p.Deleted < 0 && (!p.Deleting || p.Set == 0 && !p.Job.IsSet()) {
		now.expected = 1
	}
	if p.Healthy() {
		now.healthy = 1
	}
	for _, b := range p.Class.Budgets {
		b.Expected += int(now.expected - p.standing.expected)
		b.Healthy += int(now.healthy - p.standing.healthy)
	}
	p.standing = now
}
