package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/sim/record"
)

// ForComparison returns the figures of a comparison, whose every round the pool has taken in.
func ForComparison(r *compare.Result, pool *Pool) []Figure {
	var pods, jobs []waits
	for n, i := range shown(r) {
		pods = append(pods, pool.variants[i].pods.waits(r.Values[i], variantStroke(r, n)))
		jobs = append(jobs, pool.variants[i].jobs.waits(r.Values[i], variantStroke(r, n)))
	}
	figures := []Figure{
		{"differences", differences(r)},
		{"latency", overlay(r, "Start-up latency", pooledCaption(r, "pods"), panelRow(190, distributionPanel(podWait, pods)))},
		{"tail", overlay(r, "The tail of start-up latency", pooledCaption(r, "pods")+tailCaption,
			panelRow(190, tailPanel(podWait, pods)))},
		{"throughput", throughputOverlay(r, pool)},
		{"nodes", nodesOverlay(r, pool)},
	}
	if slices.ContainsFunc(jobs, func(w waits) bool { return w.count > 0 }) {
		page := overlay(r, "How long Jobs waited", pooledCaption(r, "Jobs"), jobWaitsRow(jobs))
		figures = slices.Insert(figures, 1, Figure{"job_waits", page})
	}
	if r.HasFill() {
		figures = append(figures, Figure{"fill", fillOverlay(r)})
	}
	return titled(figures, r.Scenario)
}

func comparedKeys(r *compare.Result) string {
	if r.At.Key == "" {
		return r.Key
	}
	return r.Key + " and " + r.At.Key
}

func variantsCaption(r *compare.Result) string {
	if n := len(shown(r)); n < len(r.Values) {
		return fmt.Sprintf("%d of %d values of %s", n, len(r.Values), comparedKeys(r))
	}
	return "By " + comparedKeys(r)
}

func differences(r *compare.Result) chart.Page {
	const mostRows, mostPanels = 20, 12
	page := chart.Page{
		Title:    "Differences",
		Subtitle: fmt.Sprintf("By %s. Means of %d paired seeds, with 95%% intervals.", comparedKeys(r), r.Seeds),
	}
	if r.Seeds == 1 {
		page.Subtitle = "By " + comparedKeys(r) + ". One seed gives no intervals."
	}
	if len(r.Contrasts) > mostPanels {
		page.Subtitle += fmt.Sprintf(" The first %d of %d pairs.", mostPanels, len(r.Contrasts))
	}
	for _, c := range r.Contrasts[:min(len(r.Contrasts), mostPanels)] {
		// The summary's order keeps the bill and availability among the rows, however small their change.
		words := summary.DescribeContrast(r, c)
		rows := slices.Concat(words.Measured, words.Unclear)
		var intervals []chart.Interval
		for _, row := range rows[:min(len(rows), mostRows)] {
			intervals = append(intervals, interval(row))
		}
		row := chart.Intervals(c.Title(), "Change from "+c.Baseline+" to "+c.Variant, intervals)
		if panel := &row.Panels[0]; len(rows) == 0 {
			panel.Note = "No metric differs by 1% or more"
		} else if len(rows) > mostRows {
			panel.Marks = append(panel.Marks, chart.Caption(fmt.Sprintf("(%d of %d metrics)", mostRows, len(rows))))
		}
		page.Rows = append(page.Rows, row)
	}
	return page
}

// interval gives a difference as a share of the baseline's mean. A rise from zero is infinite.
func interval(row compare.Row) chart.Interval {
	scale := math.Abs(row.BaselineMean)
	in := chart.Interval{
		Name:   catalog.Label(row.Metric),
		Detail: amount(row.Metric, row.BaselineMean) + " → " + amount(row.Metric, row.VariantMean),
		Value:  row.Difference / scale,
		Low:    row.Low / scale,
		High:   row.High / scale,
		Symbol: verdictSymbol(row.Verdict),
	}
	switch {
	case math.IsNaN(in.Value):
		in.Text = "null"
	case math.IsInf(in.Value, 0):
		in.Text = "from 0"
	default:
		in.Text = chart.Change(in.Value)
	}
	return in
}

func verdictSymbol(v compare.Verdict) chart.Symbol {
	switch {
	case v == compare.Better:
		return chart.Symbol{Label: "Better", Color: chart.Blue, Shape: chart.Disc}
	case v == compare.Worse:
		return chart.Symbol{Label: "Worse", Color: chart.Vermilion, Shape: chart.Box}
	case v.IsClear():
		return chart.Symbol{Label: "Higher or lower", Color: chart.Ink, Shape: chart.Pyramid}
	case v == compare.Unclear:
		return chart.Symbol{Label: "No clear difference", Color: chart.Grey, Shape: chart.Ring}
	}
	return chart.Symbol{Label: "No verdict", Color: chart.Grey, Shape: chart.Square}
}

// shown lists the variants that are overlaid, which are as many as have a colour of their own.
// With a second key, it takes only values of that key at which it can show all that are compared.
func shown(r *compare.Result) []int {
	compared := min(len(r.Compared), len(workloadColors))
	groups := len(r.Values) / len(r.Compared)
	var variants []int
	for group := range min(groups, len(workloadColors)/compared) {
		for i := range compared {
			variants = append(variants, i*groups+group)
		}
	}
	return variants
}

// variantStroke is that of the nth variant shown. It thins from one to the next, so that all show where they coincide.
func variantStroke(r *compare.Result, n int) chart.Stroke {
	return chart.Stroke{Color: workloadColors[n], Width: 2.4 - 1.4*vg.Length(n)/vg.Length(len(shown(r))-1)}
}

func overlay(r *compare.Result, title, caption string, row chart.Row) chart.Page {
	for i := range row.Panels {
		row.Panels[i].Marks = slices.Insert(row.Panels[i].Marks, 0, chart.Mark(chart.Caption(r.Key+":")))
	}
	return chart.Page{Title: title, Subtitle: variantsCaption(r) + ". " + caption, Rows: []chart.Row{row}}
}

func pooledCaption(r *compare.Result, things string) string {
	if r.Seeds == 1 {
		return "One seed."
	}
	return fmt.Sprintf("The measured %s of all %d seeds together.", things, r.Seeds)
}

func throughputOverlay(r *compare.Result, pool *Pool) chart.Page {
	return timeOverlay(r, pool, "Throughput", record.StartRate, rateBins, func(top float64) chart.Axis {
		return chart.Linear("Pods started (per second)", top)
	})
}

func nodesOverlay(r *compare.Result, pool *Pool) chart.Page {
	// Where the variants have the same nodes, only their use can differ.
	title, column := "Nodes in use", record.NodesInUse
	if slices.ContainsFunc(shown(r), func(i int) bool { return r.FirstRuns[i].Idle != nil }) {
		title, column = "Nodes billed", record.NodesBilled
	}
	return timeOverlay(r, pool, title, column, func(*record.Timeline) int { return levelBins },
		func(top float64) chart.Axis { return chart.Count(title, top) })
}

// timeOverlay averages every variant over about the same step, since a finer one would show higher peaks.
func timeOverlay(
	r *compare.Result, pool *Pool, title string, column record.Column,
	binsFor func(*record.Timeline) int, axis func(top float64) chart.Axis,
) chart.Page {
	var widest float64
	var longest *record.Result // It has the events, and the measured interval.
	for _, i := range shown(r) {
		t := pool.variants[i].timeline()
		widest = max(widest, newBins(t, binsFor(t)).width.Seconds())
		if longest == nil || r.FirstRuns[i].End > longest.End {
			longest = &r.FirstRuns[i]
		}
	}
	var lines []chart.Steps
	var steps []string
	for n, i := range shown(r) {
		t := pool.variants[i].timeline()
		b := newBins(t, int(timelineSpan(t)/cmp.Or(widest, 1))+1)
		lines = append(lines, b.line(r.Values[i], column, variantStroke(r, n)))
		if step := format.Seconds(b.width.Seconds()); !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	caption := fmt.Sprintf("Means of %d seeds. Each line ends with its shortest run.", r.Seeds)
	if r.Seeds == 1 {
		caption = "One seed. Each line ends with its run."
	}
	panel := timePanel(longest, axis(linesPeak(longest, lines)*headroom), present(lines...))
	return overlay(r, title, caption+" Steps of "+strings.Join(steps, " and ")+".", panelRow(190, panel))
}
