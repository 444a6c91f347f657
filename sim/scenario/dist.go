package scenario

import (
	"math"
	"slices"
)

// Dist is a fixed value or a distribution of values. The zero Dist is fixed at 0.
type Dist[U ~int64] struct {
	shape distShape
	// Every draw lies from low to high. A fixed Dist has only low.
	low, high U
	// scale and spread are the parameters of a continuous shape.
	scale, spread float64
	// values are sorted, and cumulative is the chance of each or a smaller one.
	values     []U
	cumulative []float64
	mean       float64
	// devices rounds a draw above one GPU up to whole ones.
	devices bool
}

type distShape uint8

const (
	shapeFixed distShape = iota
	shapeEqualChance
	shapeWeighted
	shapeUniform
	shapeExponential
	shapeLognormal
	shapePareto
)

// Fixed returns the Dist that always gives value.
func Fixed[U ~int64](value U) Dist[U] { return Dist[U]{low: value, mean: float64(value)} }

// Constant returns the value, if it is always the same.
func (d *Dist[U]) Constant() (U, bool) { return d.low, d.shape == shapeFixed }

// Min returns the bound below which no draw falls.
func (d *Dist[U]) Min() U { return d.low }

// Mean returns the mean in units of U. That of a continuous distribution is the
// mean of its formula, before draws are rounded and capped: it is +Inf for a
// Pareto distribution with alpha at most 1.
func (d *Dist[U]) Mean() float64 { return d.mean }

// Quantile turns a uniform draw in (0, 1) into a value, which never falls as u
// rises. Times stop at 100 years, and sizes at a hundredth of the largest int64.
func (d *Dist[U]) Quantile(u float64) U {
	switch d.shape {
	case shapeEqualChance:
		return d.values[max(0, min(int(u*float64(len(d.values))), len(d.values)-1))]
	case shapeWeighted:
		i, _ := slices.BinarySearch(d.cumulative, u)
		return d.values[min(i, len(d.values)-1)]
	case shapeUniform:
		// The conversion forbids a fused multiply-add, which only some processors do.
		return d.round(d.scale + float64(u*d.spread))
	case shapeExponential:
		return d.round(-d.scale * math.Log1p(-u))
	case shapeLognormal:
		return d.round(d.scale * math.Exp(d.spread*math.Sqrt2*math.Erfinv(2*u-1)))
	case shapePareto:
		return d.round(d.scale * math.Exp(-math.Log1p(-u)/d.spread))
	default:
		return d.low
	}
}

// round turns a draw into a value from low to high.
func (d *Dist[U]) round(x float64) U {
	switch {
	case x >= float64(d.high):
		return d.high
	case x > 0:
		return max(d.low, min(d.whole(U(math.Round(x))), d.high))
	}
	return d.low
}

// whole rounds more than one GPU up to whole devices, and leaves other units alone.
func (d *Dist[U]) whole(value U) U {
	if d.devices && value > oneGPU {
		return (value + oneGPU - 1) / oneGPU * oneGPU
	}
	return value
}
