package chart

import (
	"slices"

	"github.com/ksim/ksim/internal/output/format"
)

const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
)

// timeUnit is what a time axis is counted in.
type timeUnit struct {
	name    string
	seconds float64
	// steps are the round distances between ticks, where 1, 2, 5, 10… are not.
	steps []float64
}

var timeUnits = []timeUnit{
	{"ms", 1e-3, nil},
	{"s", 1, nil},
	{"min", minute, []float64{1, 2, 5, 10, 15, 30}},
	{"h", hour, []float64{1, 2, 3, 6, 12}},
	{"days", day, nil},
}

// unitFor returns the largest unit that gives an axis of some seconds a few whole ticks.
func unitFor(seconds float64) timeUnit {
	const leastTicks = 4
	best := timeUnits[0]
	for _, unit := range timeUnits {
		// Parts of a second read better than thousands of milliseconds.
		if seconds >= leastTicks*unit.seconds || unit.seconds == 1 && seconds >= 1 {
			best = unit
		}
	}
	return best
}

// Time returns an axis from zero to some seconds, in a unit that suits them.
func Time(label string, seconds float64) Axis {
	seconds = orOne(seconds)
	unit := unitFor(seconds)
	least := seconds / unit.seconds / mostSteps
	step := roundStep(least)
	if i := slices.IndexFunc(unit.steps, func(s float64) bool { return s >= least }); i >= 0 {
		step = unit.steps[i]
	}
	return evenAxis(label+" ("+unit.name+")", seconds, step, unit.seconds, "")
}

// A logarithmic axis has its ticks at these seconds. It takes the fine ones if it spans few decades.
var (
	coarseTimes = []float64{
		1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10,
		minute, 10 * minute, hour, 6 * hour, day, 10 * day, 100 * day, 1000 * day,
	}
	fineTimes = []float64{
		1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30,
		minute, 3 * minute, 10 * minute, 30 * minute, hour, 3 * hour, 8 * hour, day, 3 * day, 10 * day, 30 * day, 100 * day,
	}
)

// LogTime returns a logarithmic axis that starts at a round duration below low and
// ends at high. Both are seconds above zero.
func LogTime(label string, low, high float64) Axis {
	round := coarseTimes
	if high <= 300*low && low > fineTimes[0] {
		round = fineTimes
	}
	return roundLogAxis(label, low, high, round, format.Seconds)
}
