package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// mostSteps bounds the distances between an axis' ticks.
const mostSteps = 7

// Axis is a labelled range with its ticks.
type Axis struct {
	label      string
	min, max   float64
	ticks      []plot.Tick
	log, names bool
}

// Linear returns an axis from zero to top.
func Linear(label string, top float64) Axis {
	top = orOne(top)
	return evenAxis(label, top, roundStep(top/mostSteps), 1, "")
}

// Count returns an axis from zero to at least 1, with ticks on whole numbers.
func Count(label string, top float64) Axis {
	top = max(orOne(top), 1)
	return evenAxis(label, top, max(roundStep(top/mostSteps), 1), 1, "")
}

// Share returns an axis from zero to top, written as percentages of 1.
func Share(label string, top float64) Axis {
	top = orOne(top)
	return evenAxis(label, top, roundStep(100*top/mostSteps), 0.01, "%")
}

// Time returns an axis from zero to some seconds, in a unit that suits them.
func Time(label string, seconds float64) Axis {
	seconds = orOne(seconds)
	unit := unitFor(seconds, 4)
	least := seconds / unit.seconds / mostSteps
	step := roundStep(least)
	if i := slices.IndexFunc(unit.steps, func(s float64) bool { return s >= least }); i >= 0 {
		step = unit.steps[i]
	}
	return evenAxis(label+" ("+unit.name+")", seconds, step, unit.seconds, "")
}

// LogTime returns a logarithmic axis that starts at a round duration below low and
// ends at high. Both are seconds above zero.
func LogTime(label string, low, high float64) Axis {
	round := []float64{1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, minute, 10 * minute, hour, 6 * hour,
		day, 10 * day, 100 * day, 1000 * day}
	first, _ := slices.BinarySearch(round, low)
	last, _ := slices.BinarySearch(round, high)
	round = round[max(first-1, 0):max(last, 1)]
	a := Axis{label: label + " (log scale)", min: round[0], max: max(high, 2*round[0]), log: true}
	for _, seconds := range round {
		a.ticks = append(a.ticks, plot.Tick{Value: seconds, Label: Duration(seconds)})
	}
	return a
}

// evenAxis puts a tick at every step, counted in units, from zero to top.
func evenAxis(label string, top, step, unit float64, suffix string) Axis {
	a := Axis{label: label, max: top}
	for n := 0.0; n*step*unit/top <= 1+1e-9; n++ {
		a.ticks = append(a.ticks, plot.Tick{Value: min(n*step*unit, top), Label: spell(n*step, 12) + suffix})
	}
	return a
}

// roundStep returns the first of 1, 2, 5, 10… times a power of ten to reach least.
func roundStep(least float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= least {
			return m * power
		}
	}
	return 10 * power
}

// orOne gives an axis some length when its data have none that can be drawn.
func orOne(top float64) float64 {
	if top > 1e-300 && top < 1e300 {
		return top
	}
	return 1
}

// spaced drops ticks evenly until their labels stand clear of each other on a
// horizontal axis of some width.
func (a Axis) spaced(width vg.Length) Axis {
	all, scale := a.ticks, a.scale()
	for every := 1; every < len(all); every++ {
		a.ticks = nil
		crowded, taken := false, vg.Length(math.Inf(-1))
		for i := 0; i < len(all); i += every {
			middle := width * vg.Length(scale.Normalize(a.min, a.max, all[i].Value))
			half := bodyText.Width(all[i].Label)/2 + 2
			crowded, taken = crowded || middle-half < taken, middle+half
			a.ticks = append(a.ticks, all[i])
		}
		if !crowded {
			break
		}
	}
	return a
}

func (a Axis) scale() plot.Normalizer {
	if a.log {
		return plot.LogScale{}
	}
	return plot.LinearScale{}
}

func (a Axis) apply(to *plot.Axis) {
	to.Min, to.Max, to.Padding = a.min, a.max, 0
	to.Label.Text, to.Label.Padding = printable(bodyText, a.label), 4
	to.Label.TextStyle.Font, to.Tick.Label.Font = bodyText.Font, bodyText.Font
	to.Tick.Marker, to.Tick.Length = plot.ConstantTicks(a.ticks), 3
	to.Scale = a.scale()
}

func (a Axis) gridLine() Stroke {
	if a.names {
		return Stroke{}
	}
	return Stroke{Color: gridColor, Width: 0.4}
}
