// Package compare judges variants against a baseline, by the differences between
// runs that had the same seed.
package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim/record"
)

// Verdict says how a variant stands to the baseline in one metric.
type Verdict string

// The verdicts. Higher and Lower are for metrics that have no better direction, and for gains that came with less work.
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
	// Compared has the values of Key, or the files. The first is the baseline.
	Compared []string
	// At is the second key, at each of whose values they are compared. It is zero without one.
	At experiment.Vary
	// Values names the variants: each of Compared, or with a second key each "A at KEY=VALUE", that key changing fastest.
	Values []string
	// Contrasts has one for each variant that is no baseline, in the same order.
	Contrasts []Contrast
	// Gates has the outcome of each metric that must not get worse, in each contrast.
	Gates []Gate
	// FirstRuns holds each variant's run with the first seed.
	FirstRuns []record.Result
	// Fills holds the mean course of each variant's packing experiment, which is empty if it has none.
	Fills    [][]record.FillPoint
	Warnings []string
}

// Contrast is one variant against the baseline.
type Contrast struct {
	// Baseline and Variant are among Result.Compared.
	Baseline, Variant string
	// At is the second key's value, and Setting the same as KEY=VALUE. Both are empty without such a key.
	At, Setting string
	Rows        []Row
	// Texts lists the text metrics that differed in some seed.
	Texts []TextRow
}

// Title names the two sides.
func (c Contrast) Title() string {
	if c.Setting == "" {
		return c.Variant + " against " + c.Baseline
	}
	return c.Variant + " against " + c.Baseline + " at " + c.Setting
}

// Row finds a metric's row.
func (c Contrast) Row(metric string) (Row, bool) {
	i := slices.IndexFunc(c.Rows, func(r Row) bool { return r.Metric == metric })
	if i < 0 {
		return Row{}, false
	}
	return c.Rows[i], true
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
	// LessWork says what the variant left undone, if that kept the verdict from being Better.
	LessWork string
	// isLopsided says that the two sides' figures cover different pods or Jobs.
	isLopsided bool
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

// Relative is the difference over the baseline's mean, so a doubling is 1. It is NaN if that mean is 0.
func (r Row) Relative() float64 {
	if r.BaselineMean == 0 {
		return math.NaN()
	}
	return roundMetric(r.Difference / math.Abs(r.BaselineMean))
}

// Slight is the share of the baseline below which a difference is not shown.
const Slight = 0.01

// IsSlight reports whether the difference is too small to show. That of figures which cover different things never is.
func (r Row) IsSlight() bool {
	return !r.isLopsided && (r.Difference == 0 || math.Abs(r.Relative()) < Slight)
}

// Differing returns the rows that differed in some seed, without repeats: first
// the clear verdicts, and among equals the largest differences.
func (c Contrast) Differing() []Row {
	rank := func(r Row) int {
		switch {
		case r.Verdict == Better, r.Verdict == Worse, r.LessWork != "":
			return 0
		case r.Verdict.IsClear():
			return 1
		case r.Verdict == NoVerdict:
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
