package chart

import (
	"math"
	"slices"
)

func logAxis(label string, low, high float64) Axis {
	return Axis{label: label + " (log scale)", min: low, max: high, scale: math.Log}
}

// Log returns a logarithmic axis that starts at a round number below low, and ends at high. Both are above zero.
func Log(label string, low, high float64) Axis {
	multiples := []float64{1}
	if high <= 1000*low {
		multiples = []float64{1, 2, 5}
	}
	var round []float64
	for power := int(math.Floor(math.Log10(low))) - 1; math.Pow10(power) <= high; power++ {
		for _, m := range multiples {
			round = append(round, m*math.Pow10(power))
		}
	}
	return roundLogAxis(label, low, high, round, tickLabel)
}

// LogShare returns a logarithmic axis of percentages, from below low up to 1.
func LogShare(label string, low float64) Axis {
	var round []float64
	for power := int(math.Floor(math.Log10(low))) - 1; power <= 0; power++ {
		round = append(round, math.Pow10(power))
	}
	return roundLogAxis(label, low, 1, round, func(share float64) string { return tickLabel(100*share) + "%" })
}

// roundLogAxis takes its ticks from some rising numbers, and starts at the last of them below low.
func roundLogAxis(label string, low, high float64, round []float64, spell func(float64) string) Axis {
	first, _ := slices.BinarySearch(round, low)
	round = round[max(first-1, 0):]
	a := logAxis(label, round[0], max(high, 2*round[0]))
	for _, v := range round {
		if v <= a.max {
			a.ticks = append(a.ticks, tick{v, spell(v)})
		}
	}
	return a
}

// WithZero adds a short linear stretch to a logarithmic axis, from its start down to zero.
func (a Axis) WithZero() Axis {
	const stretch = 0.12
	extended := a
	extended.min = 0
	extended.ticks = slices.Concat([]tick{{0, "0"}}, a.ticks)
	extended.scale = func(v float64) float64 {
		if v < a.min {
			return stretch * (v/a.min - 1)
		}
		return a.Along(v)
	}
	return extended
}
