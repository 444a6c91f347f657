package summary

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/internal/study/sweep"
)

// sweepMetrics is as many as fit across a terminal beside the keys.
const sweepMetrics = 3

// Sweep describes a sweep whose files are in dir.
func Sweep(r *sweep.Result, dir string) string {
	var b strings.Builder
	b.WriteString(wrap("", r.Base.Name+": "+SweepSize(r)) + "\n")
	for _, sentence := range SweepAnswer(r) {
		b.WriteString(wrap("", sentence))
	}
	if len(r.Shown) > 0 && len(r.Points) <= 2*mostRows {
		b.WriteString("\n" + columns(SweepTable(r, sweepMetrics)))
	}
	b.WriteString("\n")
	for _, note := range SweepNotes(r) {
		b.WriteString(titled("Note", note))
	}
	return b.String() + titled("Files", dir)
}

// SweepSize says what was run.
func SweepSize(r *sweep.Result) string {
	return fmt.Sprintf("%s of %s, with %s each",
		format.Plural(len(r.Points), "point"), r.Key, format.Plural(r.Seeds, "seed"))
}

// SweepAnswer says in a few sentences what a sweep found.
func SweepAnswer(r *sweep.Result) []string {
	var sentences []string
	if len(r.Missing) > 0 {
		sentences = append(sentences, fmt.Sprintf(
			"There is no result for %s of %s. A point that lacks a run has no mean.",
			format.Count(float64(len(r.Missing))), format.Plural(r.Runs(), "run")))
	}
	if len(r.Shown) == 0 && len(r.Missing) < r.Runs() {
		sentences = append(sentences, "No numeric metric differs between the points that finished.")
	}
	for _, metric := range r.Shown[:min(len(r.Shown), sweepMetrics)] {
		sentences = append(sentences, extremes(r, metric))
	}
	for _, metric := range []string{"startup_bottleneck", "cleanup_bottleneck"} {
		runs := map[string]int{}
		for _, p := range r.Points {
			for text, n := range p.Texts[metric] {
				runs[text] += n
			}
		}
		var parts []string
		for _, text := range slices.Sorted(maps.Keys(runs)) {
			parts = append(parts, text+" in "+format.Plural(runs[text], "run"))
		}
		if len(parts) > 1 {
			sentences = append(sentences, metric+" is "+strings.Join(parts, ", ")+".")
		}
	}
	return sentences
}

func extremes(r *sweep.Result, metric string) string {
	lowest, highest := r.Extremes(metric)
	if len(lowest) == 0 {
		return metric + " has no value at any point."
	}
	var nulls []int
	for i, p := range r.Points {
		if math.IsNaN(p.Estimate(metric).Mean) {
			nulls = append(nulls, i)
		}
	}
	low := r.Points[lowest[0]].Estimate(metric)
	high := r.Points[highest[0]].Estimate(metric)
	text := fmt.Sprintf("%s runs from %s at %s to %s at %s", metric,
		spellEstimate(metric, low), pointNames(r, lowest), spellEstimate(metric, high), pointNames(r, highest))
	switch {
	case low.Mean == high.Mean:
		text = fmt.Sprintf("%s is %s at %s", metric, format.Amount(metric, low.Mean), pointNames(r, lowest))
	case low.High >= high.Low:
		text += ", though the two intervals overlap"
	}
	if len(nulls) > 0 {
		text += "; it has no value at " + pointNames(r, nulls)
	}
	return text + "."
}

func pointNames(r *sweep.Result, points []int) string {
	text := strings.Join(r.Variants[points[0]].Settings, " ")
	if len(points) > 1 {
		text += " (and " + format.Plural(len(points)-1, "more point") + ")"
	}
	return text
}

func spellEstimate(metric string, e sweep.Estimate) string {
	if e.Low < e.High {
		return format.Amount(metric, e.Mean) + " ± " + format.Amount(metric, (e.High-e.Low)/2)
	}
	return format.Amount(metric, e.Mean)
}

// SweepTable returns a heading, and then a row for each point, with the first few metrics.
func SweepTable(r *sweep.Result, mostMetrics int) [][]string {
	shown := r.Shown[:min(len(r.Shown), mostMetrics)]
	var keys []string
	for _, vary := range r.Varies {
		keys = append(keys, vary.Key)
	}
	rows := [][]string{append(keys, shown...)}
	for i, p := range r.Points {
		row := slices.Clone(r.Variants[i].Values)
		for _, metric := range shown {
			if p.Runs < r.Seeds {
				row = append(row, "missing")
			} else {
				row = append(row, spellEstimate(metric, p.Estimate(metric)))
			}
		}
		rows = append(rows, row)
	}
	for _, row := range rows {
		for i := range row {
			row[i] = Printable(row[i])
		}
	}
	return rows
}

// SweepNotes says how a sweep's figures could be misread.
func SweepNotes(r *sweep.Result) []string {
	notes := []string{"± gives the 95% interval of the mean over the seeds."}
	if r.Seeds == 1 {
		notes[0] = "One seed cannot tell a difference from chance. Use --seeds 10 for intervals."
	}
	if slices.ContainsFunc(r.Points, func(p sweep.Point) bool { return p.Estimate("pods_unstarted").Mean > 0 }) {
		notes = append(notes, "Some pods had not started by the end. "+
			"startup_mean_s leaves them out, and a start-up quantile that lands on one is null.")
	}
	if slices.ContainsFunc(r.Shown, isLowerBound) {
		notes = append(notes, lowerBoundNote)
	}
	measuresToTheEnd := func(v experiment.Variant) bool { return v.Scenario().Measure.To == nil }
	if r.Differs("sim_seconds") && slices.ContainsFunc(r.Variants, measuresToTheEnd) {
		notes = append(notes, "The runs differ in length, so rates, utilisation and cost cover different times. "+
			"Set until to give them one.")
	}
	return notes
}
