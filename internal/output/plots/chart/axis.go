package chart

import (
	"cmp"
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
)

// mostSteps is the most steps from tick to tick that an axis may have.
const mostSteps = 7

// Axis is a labelled range with its ticks.
type Axis struct {
	label    string
	min, max float64
	ticks    []tick
	// scale is nil on a linear axis.
	scale func(float64) float64
	kind  axisKind
}

// axisKind says what the ticks of an axis are, and so which of them may be left out for want of room.
type axisKind uint8

const (
	// roundNumbers have a grid.
	roundNumbers axisKind = iota
	// givenNumbers are at uneven places, and each is kept if it has room.
	givenNumbers
	// names are all kept, since a reader cannot work out one that is missing.
	names
)

type tick struct {
	value float64
	label string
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
			a.ticks = append(a.ticks, tick{at, tickLabel(at)})
		}
	}
	return a
}

// Names returns an axis from 0 to the number of names, with name i in the middle between i and i+1.
func Names(label string, list []string) Axis {
	a := Axis{label: label, max: float64(max(len(list), 1)), kind: names}
	for i, name := range list {
		a.ticks = append(a.ticks, tick{float64(i) + 0.5, name})
	}
	return a
}

// Places returns an axis with a tick at each of some rising places, and a little room at both ends.
func Places(label string, places []float64, texts []string) Axis {
	const logRatio, padding = 16, 0.06
	low, high := places[0], places[len(places)-1]
	pad := cmp.Or(padding*(high-low), 1)
	a := Axis{label: label, min: low - pad, max: high + pad}
	if low > 0 && high >= logRatio*low {
		factor := math.Pow(high/low, padding)
		a = logAxis(label, low/factor, high*factor)
	}
	a.kind = givenNumbers
	for i, text := range texts {
		a.ticks = append(a.ticks, tick{places[i], text})
	}
	return a
}

// Times returns the axis for values that are size times its own, such as bytes on an axis of GiB.
func (a Axis) Times(size float64) Axis {
	scaled := Axis{label: a.label, min: a.min * size, max: a.max * size, kind: a.kind}
	if a.scale != nil {
		scaled.scale = func(v float64) float64 { return a.scale(v / size) }
	}
	for _, t := range a.ticks {
		scaled.ticks = append(scaled.ticks, tick{t.value * size, t.label})
	}
	return scaled
}

// Along returns how far along the axis a value lies, from 0 to 1. What is off the scale lies at an end.
func (a Axis) Along(v float64) float64 {
	v = min(max(v, a.min), a.max)
	if a.scale == nil {
		return (v - a.min) / (a.max - a.min)
	}
	return (a.scale(v) - a.scale(a.min)) / (a.scale(a.max) - a.scale(a.min))
}

func (a Axis) holds(v float64) bool { return v >= a.min && v <= a.max }

// tickLabel spells a round number in full, without the noise that multiplying a step leaves.
func tickLabel(x float64) string { return format.Digits(x, 12) }

// evenAxis puts a tick at every step, counted in units, from zero to top.
func evenAxis(label string, top, step, unit float64, suffix string) Axis {
	a := Axis{label: label, max: top}
	for n := 0.0; n*step*unit/top <= 1+1e-9; n++ {
		a.ticks = append(a.ticks, tick{min(n*step*unit, top), tickLabel(n*step) + suffix})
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

// spaced drops ticks until their labels stand clear of each other on an axis of some length.
// size gives the part of that length which a label needs.
func (a Axis) spaced(length vg.Length, size func(string) vg.Length) Axis {
	all := a.ticks
	for every := 1; every < len(all); every++ {
		a.ticks = nil
		crowded := false
		lastEnd := vg.Length(math.Inf(-1))
		for i := 0; i < len(all); i += every {
			middle := length * vg.Length(a.Along(all[i].value))
			half := size(all[i].label) / 2
			if middle-half < lastEnd {
				crowded = true
				continue
			}
			lastEnd = middle + half
			a.ticks = append(a.ticks, all[i])
		}
		// Ticks that were uneven to begin with lose nothing if only the crowded ones go.
		if !crowded || a.kind == givenNumbers || a.scale != nil {
			break
		}
	}
	return a
}
