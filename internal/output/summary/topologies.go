package summary

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/record"
)

// describeTopologies gives the metrics, and then the first actions that went wrong.
func (r *run) describeTopologies() {
	const most = 2
	if len(r.Topologies) == 0 {
		return
	}
	text := fmt.Sprintf("%s of %s up at the end", Count(r.number("topologies_up")), Count(float64(len(r.Topologies))))
	if s, ok := r.Metrics.Get("topology_time_to_up_s").Number(); ok {
		text += ", first up within " + Seconds(s)
	}
	if s, ok := r.Metrics.Get("topology_downtime_s").Number(); ok && s > 0 {
		text += ", then down for " + Seconds(s)
	}
	r.line("Topologies", fmt.Sprintf("%s; %s CPU and %s wasted", text,
		Figure(r.number("topology_wasted_cpu_milli")/1000), bytes(r.number("topology_wasted_memory_bytes"))))

	var setbacks []string
	for _, t := range r.Topologies {
		for _, a := range t.Actions {
			if slices.Contains([]record.ActionOutcome{record.ActionNotUp, record.ActionFailed, record.ActionRolledBack}, a.Outcome) {
				setbacks = append(setbacks, fmt.Sprintf("%s of %s: %s, %d of %d deployed; %s", a.Action, t.Name, a.Outcome, a.Deployed, a.ToDeploy, a.Reason))
			}
		}
	}
	if more := len(setbacks) - most; more > 0 {
		setbacks = append(setbacks[:most], fmt.Sprintf("and %s, in the topologies table", plural(float64(more), "more setback")))
	}
	for _, setback := range setbacks {
		r.line("", setback)
	}
}
