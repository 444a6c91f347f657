package metrics

import (
	"fmt"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/internal/catalog/causes"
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
	if first, last, grows := backlogGrowth(result); grows {
		warnings = append(
			warnings,
			fmt.Sprintf("the backlog grew all through the measured interval, from about %.0f waiting pods to %.0f: "+
				"the cluster is overloaded, and its latencies depend on how long it is watched", first, last),
		)
	}
	return warnings
}

// backlogGrowth compares the mean number of waiting pods in successive parts of the measured interval.
func backlogGrowth(result *record.Result) (first, last float64, grows bool) {
	const parts, leastGrowth, leastPods = 6, 1.25, 5
	t := &result.Timeline
	from := int(result.From / record.Time(t.Step))
	to := min(t.Rows(), int(result.To/record.Time(t.Step)))
	length := (to - from) / parts
	if length <= 0 {
		return 0, 0, false
	}
	for part := range parts {
		mean := 0.0
		for _, cause := range causes.In(record.FlowStartup) {
			mean += floats.Sum(t.Values(record.Waiting(cause))[from+part*length:][:length]) / float64(length)
		}
		if part == 0 {
			first = mean
		} else if mean <= last {
			return 0, 0, false
		}
		last = mean
	}
	return first, last, last > first*leastGrowth+leastPods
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
