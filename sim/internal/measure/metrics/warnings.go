package metrics

import (
	"fmt"
	"time"

	"github.com/ksim/ksim/internal/catalog/backlog"
	"github.com/ksim/ksim/sim/record"
)

// intervalWarnings names what makes the measured interval a poor basis for figures.
func intervalWarnings(result *record.Result, measuredPods int) []string {
	var warnings []string
	if result.To > result.End || result.From > result.End {
		warnings = append(warnings, fmt.Sprintf(
			"the run was over at %v, before the end of `measure`; its last state is taken to hold from then on",
			time.Duration(result.End),
		))
	}
	if measuredPods == 0 {
		warnings = append(warnings, "no pod was submitted within the measured interval, so there are no start-up figures")
	}
	if growth, grew := backlog.Of(result, record.FlowStartup); grew {
		warnings = append(
			warnings,
			fmt.Sprintf("the backlog grew all through the measured interval, from about %.0f waiting pods to %.0f: "+
				"the cluster is overloaded, and its latencies depend on how long it is watched", growth.First, growth.Last),
		)
	}
	if growth, grew := backlog.Of(result, record.FlowCleanup); grew && backlog.IsFed(result) {
		warnings = append(warnings, fmt.Sprintf("the backlog of clean-up was still growing at the end of the measured interval, "+
			"from about %.0f expired Jobs to %.0f: they pile up, with their pods and volumes", growth.First, growth.Last))
	}
	return warnings
}

// vanishedWork warns of plain pods that were taken off their nodes. Their absence makes every other figure look better.
func (r *Recorder) vanishedWork() (warnings []string) {
	for _, w := range r.Workloads {
		t := &r.workloads[w.ID]
		if w.Total == nil && t.count[podsVanished] > 0 {
			warnings = append(warnings, fmt.Sprintf(
				"%d of the pods of %s were preempted or evicted, and did not come back: %.0f pod-seconds of work were lost, "+
					`and the rest was never done; as Jobs they would run again, with as_jobs = true for a trace or kind = "job"`,
				t.count[podsVanished], w.Name, t.workLost))
		}
	}
	return warnings
}
