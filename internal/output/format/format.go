// Package format spells numbers for people. The summary, the report and the plots
// all use it, so that a figure reads the same wherever it appears.
package format

import (
	"math"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim/record"
)

const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
)

// Count spells a whole number with its thousands marked.
func Count(n float64) string { return Digits(math.RoundToEven(n), 15) }

// Number spells x to three significant digits, or in full if it has more before the point.
func Number(x float64) string {
	if math.Abs(x) >= 100 {
		return Count(x)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// Digits rounds x to some significant digits, and marks its thousands.
// Only a number that would be too long to read gets an exponent.
func Digits(x float64, digits int) string {
	short := strconv.FormatFloat(x, 'g', digits, 64)
	rounded, err := strconv.ParseFloat(short, 64)
	if size := math.Abs(x); err != nil || size >= 1e15 || size < 1e-6 {
		return short
	}
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	whole, _, _ := strings.Cut(text, ".")
	firstDigit := strings.Count(whole, "-")
	for i := len(whole) - 3; i > firstDigit; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Seconds spells a time. From seconds up, a unit gives way to the next once there are two of those.
func Seconds(s float64) string {
	switch size := math.Abs(s); {
	case size == 0:
		return "0 s"
	case size < 1:
		return Number(s*1000) + " ms"
	case size < 2*minute:
		return Number(s) + " s"
	case size < 2*hour:
		return Number(s/minute) + " min"
	case size < 2*day:
		return Number(s/hour) + " h"
	}
	return Number(s/day) + " days"
}

// Bytes spells a size in the largest binary unit that it fills.
func Bytes(n float64) string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB", "PiB"} {
		if math.Abs(n) >= 1024 {
			n /= 1024
			unit = larger
		}
	}
	return Number(n) + " " + unit
}

// Percent spells a share of 1 as a whole percentage. It never rounds a part to nothing.
func Percent(share float64) string {
	if share > 0 && share <= 0.005 {
		return "<1%"
	}
	return Count(100*share) + "%"
}

// Plural spells a count with its noun, whose plural must end in a plain s.
func Plural[N int | float64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(float64(n)) + " " + noun + "s"
}

// Amount spells a value of a metric as Number does, but bytes with a unit, and NaN as null.
func Amount(metric string, x float64) string {
	switch {
	case math.IsNaN(x):
		return "null"
	case catalog.UnitOf(metric) == catalog.Bytes:
		return Bytes(x)
	}
	return Number(x)
}

// Value is Amount, for a value that may be a text.
func Value(metric string, v record.Value) string {
	if x, isNumber := v.Number(); isNumber {
		return Amount(metric, x)
	}
	return v.String()
}
