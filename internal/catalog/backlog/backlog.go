// Package backlog tells from a run's timeline whether its queues were steady.
package backlog

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/record"
)

// The measured interval is cut into so many parts, whose means are compared.
const parts = 6

// Growth is a backlog that grew: of pods that wait to start, or of Jobs that have expired and are not yet gone.
type Growth struct {
	Flow record.Flow `json:"flow"`
	// First and Last are its means in the part where it began to grow, and in the last one.
	First     float64 `json:"first"`
	Last      float64 `json:"last"`
	PerSecond float64 `json:"per_s"`
}

// Of reports whether a flow's backlog grew from each part of the measured interval to the next.
// That of clean-up may begin as late as halfway, since Jobs must first run and expire.
func Of(r *record.Result, flow record.Flow) (_ Growth, grew bool) {
	latestStart := 0
	if flow == record.FlowCleanup {
		latestStart = parts / 2
	}
	return growth(r, flow, latestStart, 1.25)
}

// Lately is Of, but also finds a backlog that set in late, as when a disk fills up. That must have more than doubled.
func Lately(r *record.Result, flow record.Flow) (_ Growth, grew bool) {
	if found, grew := Of(r, flow); grew {
		return found, true
	}
	return growth(r, flow, parts-3, 2)
}

func growth(r *record.Result, flow record.Flow, latestStart int, leastFactor float64) (_ Growth, grew bool) {
	const leastItems = 5
	columns := []record.Column{record.JobsExpired, record.JobsDeleting}
	if flow == record.FlowStartup {
		columns = nil
		for _, cause := range causes.In(flow) {
			columns = append(columns, record.Waiting(cause))
		}
	}
	means, seconds := meansOf(r, columns...)
	start := parts - 1
	for start > 0 && means[start-1] < means[start] {
		start--
	}
	first, last := means[start], means[parts-1]
	if start > latestStart || last <= first*leastFactor+leastItems {
		return Growth{}, false
	}
	// The rate is that of the last parts, where the growth is under way.
	return Growth{flow, first, last, (last - means[parts-3]) / (2 * seconds)}, true
}

// IsFed reports whether work kept coming all through the measured interval, so that a trend can be taken to go on.
func IsFed(r *record.Result) bool {
	means, _ := meansOf(r, record.SubmitRate)
	return slices.Min(means[:]) > 0
}

// meansOf returns the mean of the sum of some columns in each part, and a part's length. They are 0 if it is too short.
func meansOf(r *record.Result, columns ...record.Column) (means [parts]float64, seconds float64) {
	t := &r.Timeline
	from := int(r.From / record.Time(t.Step))
	to := min(t.Rows(), int(r.To/record.Time(t.Step)))
	length := (to - from) / parts
	if length <= 0 {
		return means, 0
	}
	for part := range means {
		for _, column := range columns {
			means[part] += floats.Sum(t.Values(column)[from+part*length:][:length]) / float64(length)
		}
	}
	return means, float64(length) * t.Step.Seconds()
}
