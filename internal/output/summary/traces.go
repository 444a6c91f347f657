package summary

import "fmt"

func (r *run) describeTraces() {
	title := "Trace"
	for _, t := range r.Traces {
		text := fmt.Sprintf("%s has %s: %s used, for %s", t.Trace, plural(float64(t.Read), "row"), Count(float64(t.Used)), plural(float64(t.Pods), "pod"))
		for _, part := range []struct {
			rows int
			fate string
		}{{t.Late, "due after the end"}, {t.LeftOut, "left out"}, {t.Skipped, "skipped as bad"}} {
			if part.rows > 0 {
				text += fmt.Sprintf("; %s %s", Count(float64(part.rows)), part.fate)
			}
		}
		r.line(title, text)
		title = ""
	}
}
