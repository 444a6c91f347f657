// Package compare judges variants against a baseline, by the differences between
// runs that had the same seed.
package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/record"
)

// Verdict says how a variant stands to the baseline in one metric.
type Verdict string

// The verdicts. Higher and Lower are for metrics that have no better direction.
const (
	NoVerdict Verdict = ""
	Better    Verdict = "better"
	Worse     Verdict = "worse"
	Higher    Verdict = "higher"
	Lower     Verdict = "lower"
	Unclear   Verdict = "no clear difference"
)

// IsClear reports whether the verdict claims a difference.
func (v Verdict) IsClear() bool { return v != NoVerdict && v != Unclear }

// Result is a finished comparison.
type Result struct {
	Scenario, Key string
	FirstSeed     int64
	Seeds         int
	// Values names the variants. The first is the baseline.
	Values []string
	// Contrasts has one for each variant after the baseline.
	Contrasts []Contrast
	// FirstRuns holds each variant's run with the first seed.
	FirstRuns []record.Result
	// Fills holds the mean course of each variant's packing experiment, which is empty if it has none.
	Fills    [][]record.FillPoint
	Warnings []string
}

// Contrast is one variant against the baseline.
type Contrast struct {
	Variant string
	Rows    []Row
	// Texts lists the text metrics that differed in some seed.
	Texts []TextRow
}

// Row is a numeric metric. A figure that cannot be given is NaN.
type Row struct {
	Metric                    string
	BaselineMean, VariantMean float64
	// Difference is the variant less the baseline. Low and High bound its 95% interval.
	Difference, Low, High float64
	Verdict               Verdict
	// SeedsNeeded estimates how many seeds would settle an Unclear verdict, or is 0.
	SeedsNeeded int
	// Note says why there is no verdict, or what to know about it.
	Note string
	// Identical says that the two agreed in every seed, if only in being null.
	Identical bool
	// Caution says that a reader who misses the Note may be misled.
	Caution bool
	// Repeats says that the metric is a workload's, and equal to the overall one in every run.
	Repeats bool
}

// TextRow is a text metric: how many seeds gave each text.
type TextRow struct {
	Metric            string
	Baseline, Variant map[string]int
	Repeats           bool
}

// Scale is the larger of the two means, which unlike the baseline's is 0 only if both are.
func (r Row) Scale() float64 { return max(math.Abs(r.BaselineMean), math.Abs(r.VariantMean)) }

// Size is the difference as a share of Scale, or 0 if there is none.
func (r Row) Size() float64 {
	if size := math.Abs(r.Difference) / r.Scale(); !math.IsNaN(size) {
		return size
	}
	return 0
}

// Differing returns the rows that differed in some seed, without repeats: first
// the clear verdicts, and among equals the largest differences.
func (c Contrast) Differing() []Row {
	rank := func(r Row) int {
		switch r.Verdict {
		case Better, Worse:
			return 0
		case Higher, Lower:
			return 1
		case NoVerdict:
			return 2
		}
		return 3
	}
	rows := slices.DeleteFunc(slices.Clone(c.Rows), func(r Row) bool { return r.Identical || r.Repeats })
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Size(), a.Size()))
	})
	return rows
}

// Tests counts the verdicts that chance could have made clear.
func (r *Result) Tests() int {
	tests := 0
	for _, c := range r.Contrasts {
		for _, row := range c.Differing() {
			if row.Verdict != NoVerdict {
				tests++
			}
		}
	}
	return tests
}

// HasFill reports whether some variant is a packing experiment.
func (r *Result) HasFill() bool {
	return slices.ContainsFunc(r.Fills, func(curve []record.FillPoint) bool { return len(curve) > 0 })
}
