package summary

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/scenario"
)

// describeTraces accounts for the rows of each trace.
func (r *run) describeTraces() {
	title := "Trace"
	for _, t := range r.Traces {
		text := fmt.Sprintf("%s has %s: %s used, for %s",
			t.Trace, format.Plural(t.Read, "row"), format.Count(float64(t.Used)), format.Plural(t.Pods, "pod"))
		text += unusedRows(t.Late, "due after the end")
		text += unusedRows(t.Outside, "outside from and to")
		text += unusedRows(t.Unsampled, "not in the sample")
		text += unusedRows(t.LeftOut, "left out")
		text += unusedRows(t.Skipped, "skipped as bad")
		r.line(title, text)
		title = ""
	}
}

func unusedRows(rows int, fate string) string {
	if rows == 0 {
		return ""
	}
	return "; " + format.Count(float64(rows)) + " " + fate
}

// onlyTracesHaveJobs reports whether every Job is a trace's row. Their TTL is not the user's, so their clean-up is no news.
func (r *run) onlyTracesHaveJobs() bool {
	sc := r.scenario
	makesJobs := func(w scenario.Workload) bool { return w.Kind.MakesJobs() }
	return len(r.Traces) > 0 && sc.Import == nil && !slices.ContainsFunc(sc.Workloads, makesJobs)
}
