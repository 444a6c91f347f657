package chart

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
)

// mostSteps is the most steps from tick to tick that an axis may have.
const mostSteps = 7

// Axis is a labelled range with its ticks.
type Axis struct {
	label    string
	min, max float64
	ticks    []plot.Tick
	log      bool
	// names is set if the ticks name things and do not measure, so that there is no grid.
	names bool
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

// Between returns an axis from low to high, which must be higher.
func Between(label string, low, high float64) Axis {
	a := Axis{label: label, min: low, max: high}
	step := roundStep((high - low) / mostSteps)
	for n := range mostSteps + 1 {
		if at := (math.Ceil(low/step) + float64(n)) * step; at <= high {
			a.ticks = append(a.ticks, plot.Tick{Value: at, Label: tickLabel(at)})
		}
	}
	return a
}

// Places returns a horizontal axis from low to high, with names at rising places.
func Places(label string, low, high float64, places []float64, names []string) Axis {
	const leastNameWidth = 60
	a := Axis{label: label, min: low, max: high, names: true}
	nameWidth := max(leastNameWidth, 0.6*pageWidth/vg.Length(len(names)))
	for i, name := range names {
		a.ticks = append(a.ticks, plot.Tick{Value: places[i], Label: fit(bodyText, name, nameWidth)})
	}
	return a
}

// tickLabel spells a round number in full, without the noise that multiplying a step leaves.
func tickLabel(x float64) string { return format.Digits(x, 12) }

// evenAxis puts a tick at every step, counted in units, from zero to top.
func evenAxis(label string, top, step, unit float64, suffix string) Axis {
	a := Axis{label: label, max: top}
	for n := 0.0; n*step*unit/top <= 1+1e-9; n++ {
		a.ticks = append(a.ticks, plot.Tick{Value: min(n*step*unit, top), Label: tickLabel(n*step) + suffix})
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
	all := a.ticks
	scale := a.scale()
	for every := 1; every < len(all); every++ {
		a.ticks = nil
		crowded := false
		lastEnd := vg.Length(math.Inf(-1))
		for i := 0; i < len(all); i += every {
			middle := width * vg.Length(scale.Normalize(a.min, a.max, all[i].Value))
			half := bodyText.Width(all[i].Label)/2 + 2
			crowded = crowded || middle-half < lastEnd
			lastEnd = middle + half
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

// apply sets one of gonum's axes up as this one.
func (a Axis) apply(to *plot.Axis) {
	to.Min, to.Max = a.min, a.max
	to.Scale = a.scale()
	to.Padding = 0
	to.Label.Text = printable(bodyText, a.label)
	to.Label.TextStyle.Font = bodyText.Font
	to.Label.Padding = 4
	to.Tick.Marker = plot.ConstantTicks(a.ticks)
	to.Tick.Label.Font = bodyText.Font
	to.Tick.Length = 3
}

func (a Axis) gridLine() Stroke {
	if a.names {
		return Stroke{}
	}
	return Stroke{Color: gridColor, Width: 0.4}
}
