package compare

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	confidence = 0.95
	// power is the chance of a clear verdict that an estimate of seeds aims for.
	power = 0.8
	// mostSeedsAdvised is the largest such estimate that is worth giving.
	mostSeedsAdvised = 10_000
)

// moments follows a mean and a variance by Welford's method, which keeps no
// values, and gives equal values a variance of exactly zero.
type moments struct {
	n    int
	mean float64
	// squares is the sum of the squared distances from the mean.
	squares float64
}

func (m *moments) add(x float64) {
	m.n++
	step := x - m.mean
	m.mean += step / float64(m.n)
	// The conversion forbids a fused multiply-add, which some processors would round differently.
	m.squares += float64(step * (x - m.mean))
}

func (m *moments) deviation() float64 { return math.Sqrt(m.squares / float64(m.n-1)) }

// margin is half the width of the mean's confidence interval. It needs two values.
func (m *moments) margin() float64 {
	t := distuv.StudentsT{Sigma: 1, Nu: float64(m.n - 1)}.Quantile((1 + confidence) / 2)
	return t * m.deviation() / math.Sqrt(float64(m.n))
}

// seedsNeeded estimates how many values would show the mean to differ from zero, if
// it and the deviation are as they seem. It returns 0 if no sensible number would.
func (m *moments) seedsNeeded() int {
	z := distuv.UnitNormal.Quantile((1 + confidence) / 2)
	root := (z + distuv.UnitNormal.Quantile(power)) * m.deviation() / m.mean
	// The second term allows for the t distribution's wider tails.
	if n := math.Ceil(root*root + z*z/2); n <= mostSeedsAdvised {
		return max(int(n), m.n+1)
	}
	return 0
}

// roundMetric rounds to the nine decimals that metrics have, and never to negative zero.
func roundMetric(x float64) float64 { return cmp.Or(math.Round(x*1e9)/1e9, 0) }
