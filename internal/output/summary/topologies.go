package summary

import (
	"fmt"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

// describeTopologies gives the metrics, and then the first actions that went wrong.
func (r *run) describeTopologies() {
	const most = 2
	if len(r.Topologies) == 0 {
		return
	}
	text := fmt.Sprintf("%s of %s up at the end",
		format.Count(r.number("topologies_up")), format.Count(float64(len(r.Topologies))))
	if s, ok := r.Metrics.Get("topology_time_to_up_s").Number(); ok {
		text += ", first up within " + format.Seconds(s)
	}
	if s, ok := r.Metrics.Get("topology_downtime_s").Number(); ok && s > 0 {
		text += ", then down for " + format.Seconds(s)
	}
	r.line("Topologies", fmt.Sprintf("%s; %s CPU and %s wasted", text,
		format.Number(r.number("topology_wasted_cpu_milli")/1000),
		format.Bytes(r.number("topology_wasted_memory_bytes"))))

	var setbacks []string
	for _, t := range r.Topologies {
		for _, a := range t.Actions {
			switch a.Outcome {
			case record.ActionNotUp, record.ActionFailed, record.ActionRolledBack:
				setbacks = append(setbacks, fmt.Sprintf("%s of %s: %s, %d of %d deployed; %s",
					a.Action, t.Name, a.Outcome, a.Deployed, a.ToDeploy, a.Reason))
			}
		}
	}
	if more := len(setbacks) - most; more > 0 {
		setbacks = append(setbacks[:most], "and "+format.Plural(more, "more setback")+", in the topologies table")
	}
	for _, setback := range setbacks {
		r.line("", setback)
	}
}
