package plan

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
)

// span is a range of the values that a key may take: whole multiples of a step, in one unit.
type span struct {
	key string
	// low and high count steps from zero. A step is one in the last of so many decimals of the unit.
	low, high int64
	decimals  int
	unit      string
}

// mostSteps keeps a count of steps exact in a float64.
const mostSteps = 1e15

// bound is one end of a range, as it was typed.
type bound struct {
	number   float64
	decimals int
	unit     string
}

var boundPattern = regexp.MustCompile(`^(\d+(?:\.(\d+))?)([A-Za-z]*)$`)

func parseBound(text string) (bound, bool) {
	match := boundPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return bound{}, false
	}
	// The pattern allows only numbers. One that is too large becomes infinite, and has too many steps.
	number, _ := strconv.ParseFloat(match[1], 64)
	return bound{number: number, decimals: len(match[2]), unit: match[3]}, true
}

// unitFamilies gives the units that convert into each other, by their sizes.
func unitFamilies() []map[string]float64 {
	return []map[string]float64{
		{"us": 1, "ms": 1e3, "s": 1e6, "m": 60e6, "h": 3600e6, "d": 86400e6},
		{"Ki": 1, "Mi": 1 << 10, "Gi": 1 << 20, "Ti": 1 << 30, "Pi": 1 << 40},
		{"m": 1, "": 1e3, "k": 1e6, "M": 1e9, "G": 1e12, "T": 1e15},
	}
}

// unitSizes returns a table that has the sizes of two units, or nil if they do not convert into each other.
func unitSizes(a, b string) map[string]float64 {
	if a == b {
		return map[string]float64{a: 1}
	}
	for _, family := range unitFamilies() {
		if family[a] > 0 && family[b] > 0 {
			return family
		}
	}
	return nil
}

// parseRange reads KEY=LOW..HIGH. The step is the last digit of the finer bound,
// so 1..50 goes by 1, 0.5..2 by 0.1, and 100Gi..1Ti by 1Gi.
func parseRange(text string) (span, error) {
	refuse := func(problem string) (span, error) {
		return span{}, &input.Error{File: "--vary " + text, Problem: problem}
	}
	path, bounds, _ := tree.CutAssignment(text)
	lowText, highText, _ := strings.Cut(bounds, "..")
	low, isLow := parseBound(lowText)
	high, isHigh := parseBound(highText)
	if !isLow || !isHigh {
		return refuse("must be KEY=LOW..HIGH, with numbers from 0, " +
			"such as nodes.worker.count=10..200 or nodes.worker.memory=16Gi..1Ti")
	}
	if path[0] == "seed" {
		return refuse("every value runs with the same seeds; choose them with --seed and --seeds")
	}
	sizes := unitSizes(low.unit, high.unit)
	if sizes == nil {
		return refuse("its two ends must be in the same kind of unit")
	}
	r := span{key: tree.JoinPath(path), decimals: max(low.decimals, high.decimals), unit: low.unit}
	if sizes[high.unit] < sizes[low.unit] {
		r.unit = high.unit
	}
	steps := func(b bound) float64 {
		return math.Round(b.number * math.Pow10(r.decimals) * sizes[b.unit] / sizes[r.unit])
	}
	switch {
	case steps(high) > mostSteps:
		return refuse("has too many steps; use a larger unit, or fewer decimals")
	case steps(low) > steps(high):
		return refuse("must go from low to high")
	}
	r.low, r.high = int64(steps(low)), int64(steps(high))
	return r, nil
}

func (r span) number(step int64) float64 { return float64(step) / math.Pow10(r.decimals) }

func (r span) text(step int64) string {
	return strconv.FormatFloat(r.number(step), 'f', r.decimals, 64) + r.unit
}
