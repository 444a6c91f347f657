package timeline

import (
	"slices"

	"github.com/ksim/ksim/sim/record"
)

// AddPoint appends a change to a history for plots, in which each point holds from the time that timeOf gives.
// Once the points are very many, it keeps only the worst and the last of each stretch of time, so that no dip is lost.
func AddPoint[P comparable](history []P, point P, timeOf func(P) record.Time, worse func(a, b P) int) []P {
	const mostPoints, stretches = 4096, 1024
	if n := len(history); n > 0 && timeOf(history[n-1]) == timeOf(point) {
		history = history[:n-1]
	}
	if len(history) < mostPoints {
		return append(history, point)
	}
	stretch := timeOf(point)/stretches + 1
	var kept []P
	for rest := history; len(rest) > 0; {
		n := 1
		for n < len(rest) && timeOf(rest[n])/stretch == timeOf(rest[0])/stretch {
			n++
		}
		worst := slices.MaxFunc(rest[:n], worse)
		kept = append(kept, worst)
		if last := rest[n-1]; last != worst {
			kept = append(kept, last)
		}
		rest = rest[n:]
	}
	return append(kept, point)
}
