package plan

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
)

// Range is the values that a key may take: whole multiples of a step, in one unit.
type Range struct {
	Key       string
	low, high int64
	decimals  int
	unit      string
}

var bound = regexp.MustCompile(`^(\d+)(?:\.(\d+))?([A-Za-z]*)$`)

// unitFamilies gives the units that convert into each other, by their sizes.
func unitFamilies() []map[string]float64 {
	return []map[string]float64{
		{"us": 1, "ms": 1e3, "s": 1e6, "m": 60e6, "h": 3600e6, "d": 86400e6},
		{"Ki": 1, "Mi": 1 << 10, "Gi": 1 << 20, "Ti": 1 << 30, "Pi": 1 << 40},
		{"m": 1, "": 1e3, "k": 1e6, "M": 1e9, "G": 1e12, "T": 1e15},
	}
}

// ParseRange reads KEY=LOW..HIGH. The step is the last digit of the finer bound,
// so 1..50 goes by 1, 0.5..2 by 0.1, and 100Gi..1Ti by 1Gi.
func ParseRange(text string) (Range, error) {
	refuse := func(problem string) (Range, error) {
		return Range{}, &input.Error{File: "--vary " + text, Problem: problem}
	}
	path, bounds, _ := tree.CutAssignment(text)
	lowText, highText, _ := strings.Cut(bounds, "..")
	low, high := bound.FindStringSubmatch(strings.TrimSpace(lowText)), bound.FindStringSubmatch(strings.TrimSpace(highText))
	if low == nil || high == nil {
		return refuse("must be KEY=LOW..HIGH, with numbers from 0, such as nodes.worker.count=10..200 or nodes.worker.memory=16Gi..1Ti")
	}
	if path[0] == "seed" {
		return refuse("every value runs with the same seeds; choose them with --seed and --seeds")
	}
	r := Range{Key: tree.JoinPath(path), decimals: max(len(low[2]), len(high[2])), unit: low[3]}
	sizes := map[string]float64{r.unit: 1}
	for _, family := range unitFamilies() {
		if low[3] != high[3] && family[low[3]] > 0 && family[high[3]] > 0 {
			if sizes = family; family[high[3]] < family[low[3]] {
				r.unit = high[3]
			}
		}
	}
	steps := func(parts []string) float64 {
		number, _ := strconv.ParseFloat(parts[1]+"."+parts[2]+"0", 64) // the pattern allows nothing else
		return math.Round(number * math.Pow10(r.decimals) * sizes[parts[3]] / sizes[r.unit])
	}
	switch {
	case sizes[high[3]] == 0:
		return refuse("its two ends must be in the same kind of unit")
	case steps(high) > 1e15:
		return refuse("has too many steps; use a larger unit, or fewer decimals")
	case steps(low) > steps(high):
		return refuse("must go from low to high")
	}
	r.low, r.high = int64(steps(low)), int64(steps(high))
	return r, nil
}

func (r Range) number(step int64) float64 { return float64(step) / math.Pow10(r.decimals) }

func (r Range) text(step int64) string {
	return strconv.FormatFloat(r.number(step), 'f', r.decimals, 64) + r.unit
}
