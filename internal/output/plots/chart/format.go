package chart

import (
	"math"
	"strconv"
	"strings"
)

const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
)

// Number spells x to three significant digits, or to the nearest whole if that is finer.
func Number(x float64) string {
	if math.Abs(x) >= 100 {
		return spell(math.Round(x), 15)
	}
	return spell(x, 3)
}

// Percent spells a share of 1. It never rounds a part to nothing or to the whole.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return spell(math.Round(share*1000)/10, 15) + "%"
}

// Duration spells some seconds in the largest unit that they fill.
func Duration(seconds float64) string {
	if seconds == 0 {
		return "0"
	}
	unit := unitFor(seconds, 1)
	return Number(seconds/unit.seconds) + " " + unit.name
}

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
	{"d", day, nil},
}

// unitFor returns the largest unit that goes into seconds at least so many times.
func unitFor(seconds, times float64) timeUnit {
	best := timeUnits[0]
	for _, unit := range timeUnits {
		if seconds >= times*unit.seconds {
			best = unit
		}
	}
	return best
}

// spell rounds x to some significant digits and groups its thousands.
func spell(x float64, digits int) string {
	short := strconv.FormatFloat(x, 'g', digits, 64)
	rounded, err := strconv.ParseFloat(short, 64)
	if size := math.Abs(x); err != nil || size >= 1e12 || size < 1e-6 {
		return short
	}
	s := strconv.FormatFloat(rounded, 'f', -1, 64)
	whole, _, _ := strings.Cut(s, ".")
	for i := len(whole) - 3; i > strings.Count(whole, "-"); i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}
