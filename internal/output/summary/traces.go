package summary

import (
	"fmt"

	"github.com/ksim/ksim/internal/output/format"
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
