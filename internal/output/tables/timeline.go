package tables

import (
	"time"

	"github.com/ksim/ksim/sim/record"
)

// WriteTimeline writes timeline.csv.
func WriteTimeline(d Dest, r *record.Result) error {
	steps := make([]int, r.Timeline.Rows())
	for i := range steps {
		steps[i] = i
	}
	return writeTable(d, timelineColumns(&r.Timeline), steps)
}

func timelineColumns(t *record.Timeline) []column[int] {
	columns := []column[int]{
		seconds("time_s", "When the step begins.", func(i int) micros { return toMicros(time.Duration(i) * t.Step) }),
	}
	for _, s := range t.Series {
		// Series come from the run, so seriesDocs describes them.
		columns = append(columns, number(string(s.Name), "", func(i int) float64 { return s.Values[i] }))
	}
	return columns
}
