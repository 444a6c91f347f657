package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/sim/record"
)

// ForComparison returns the figures of a comparison.
func ForComparison(r *compare.Result) []Figure {
	figures := []Figure{
		{"differences", differences(r)},
		{"latency", latencyOverlay(r)},
		{"throughput", throughputOverlay(r)},
		{"nodes", nodesOverlay(r)},
	}
	if r.HasFill() {
		figures = append(figures, Figure{"fill", fillOverlay(r)})
	}
	return titled(figures, r.Scenario)
}

// mostVariants is as many as have a colour of their own.
var mostVariants = len(workloadColors)

func variantsCaption(r *compare.Result) string {
	keys := r.Key
	if r.At.Key != "" {
		keys += " and " + r.At.Key
	}
	if len(r.Values) > mostVariants {
		return fmt.Sprintf("The first %d of %d values of %s", mostVariants, len(r.Values), keys)
	}
	return "By " + keys
}

func differences(r *compare.Result) chart.Page {
	const mostRows = 20
	page := chart.Page{
		Title:    "Differences",
		Subtitle: fmt.Sprintf("%s. Means of %d paired seeds, with 95%% intervals.", variantsCaption(r), r.Seeds),
	}
	if r.Seeds == 1 {
		page.Subtitle = variantsCaption(r) + ". One seed gives no intervals."
	}
	for _, c := range r.Contrasts[:min(len(r.Contrasts), mostVariants-1)] {
		title := c.Title()
		var note string
		rows := c.Notable()
		if len(rows) == 0 {
			note = "No metric differs by 1% or more"
		} else if len(rows) > mostRows {
			title += fmt.Sprintf(" (%d of %d metrics)", mostRows, len(rows))
			rows = rows[:mostRows]
		}
		var intervals []chart.Interval
		for _, row := range rows {
			intervals = append(intervals, interval(row))
		}
		page.Rows = append(page.Rows, chart.Intervals(title, "Difference, as a share of the larger mean", note, intervals))
	}
	return page
}

func interval(row compare.Row) chart.Interval {
	scale := cmp.Or(row.Scale(), 1)
	means := format.Amount(row.Metric, row.BaselineMean) + " → " + format.Amount(row.Metric, row.VariantMean)
	return chart.Interval{
		Name:  row.Metric,
		Text:  cmp.Or(string(row.Verdict), "no verdict") + ": " + means,
		Value: row.Difference / scale,
		Low:   row.Low / scale,
		High:  row.High / scale,
		Color: verdictColor(row.Verdict),
	}
}

func verdictColor(v compare.Verdict) color.Color {
	switch {
	case v == compare.Better:
		return chart.Blue
	case v == compare.Worse:
		return chart.Vermilion
	case v.IsClear():
		return chart.Ink
	}
	return chart.Grey
}

// shown returns the runs that are overlaid.
func shown(r *compare.Result) []record.Result {
	return r.FirstRuns[:min(len(r.FirstRuns), mostVariants)]
}

// variantStroke thins from one variant to the next, so that all show where they coincide.
func variantStroke(r *compare.Result, i int) chart.Stroke {
	return chart.Stroke{Color: workloadColors[i], Width: 2.4 - 1.4*vg.Length(i)/vg.Length(len(shown(r))-1)}
}

func overlay(r *compare.Result, title, caption string, panel chart.Panel) chart.Page {
	return chart.Page{
		Title:    title,
		Subtitle: fmt.Sprintf("%s, with seed %d alone. %s", variantsCaption(r), r.FirstSeed, caption),
		Rows:     []chart.Row{panelRow(190, panel)},
	}
}

func latencyOverlay(r *compare.Result) chart.Page {
	panel := chart.Panel{Y: chart.Share("Pods started within this time", 1)}
	var seconds []float64
	for i, run := range shown(r) {
		line := curve(r.Values[i], run.Startup[0], variantStroke(r, i))
		panel.Marks = append(panel.Marks, line)
		seconds = append(seconds, line.Edges...)
	}
	panel.X = latencyAxis(seconds)
	if peak(seconds) == 0 {
		panel.Note = "No measured pod took any time to start"
	}
	return overlay(r, "Start-up latency", "", panel)
}

func throughputOverlay(r *compare.Result) chart.Page {
	lines := timeLines(r, record.StartRate, rateBins)
	return timeOverlay(r, "Throughput", chart.Linear("Pods started (per second)", linesPeak(lines)*headroom), lines)
}

func nodesOverlay(r *compare.Result) chart.Page {
	// Where the variants have the same nodes, only their use can differ.
	title, column := "Nodes in use", record.NodesInUse
	if slices.ContainsFunc(shown(r), func(run record.Result) bool { return run.Idle != nil }) {
		title, column = "Nodes billed", record.NodesBilled
	}
	lines := timeLines(r, column, func(*record.Timeline) int { return levelBins })
	return timeOverlay(r, title, chart.Count("Nodes", linesPeak(lines)*headroom), lines)
}

// timeLines averages every variant over about the same step, since a finer one would show higher peaks.
func timeLines(r *compare.Result, column record.Column, binsFor func(*record.Timeline) int) []chart.Steps {
	var widest float64
	for _, run := range shown(r) {
		widest = max(widest, newBins(&run.Timeline, binsFor(&run.Timeline)).width.Seconds())
	}
	var lines []chart.Steps
	for i, run := range shown(r) {
		b := newBins(&run.Timeline, int(timelineSpan(&run.Timeline)/widest)+1)
		label := r.Values[i] + " (steps of " + format.Seconds(b.width.Seconds()) + ")"
		lines = append(lines, b.line(label, column, variantStroke(r, i)))
	}
	return lines
}

func timeOverlay(r *compare.Result, title string, y chart.Axis, lines []chart.Steps) chart.Page {
	longest := slices.MaxFunc(shown(r), func(a, b record.Result) int { return cmp.Compare(a.End, b.End) })
	return overlay(r, title, "Each line ends with its run.", timePanel(&longest, y, present(lines...)))
}
