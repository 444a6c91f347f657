package plots

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/study/bottleneck"
	"github.com/ksim/ksim/internal/study/plan"
	"github.com/ksim/ksim/sim/record"
)

func valueBar(name, metric string, value record.Value, fill chart.Fill) chart.Bar {
	x, isNumber := value.Number()
	bar := chart.Bar{Name: name, Value: max(0, x), Text: summary.Amount(metric, x), Fill: fill}
	if !isNumber {
		bar.Text = value.String()
	}
	return bar
}

func barRow(title, label string, bars []chart.Bar) chart.Row {
	top := 0.0
	for _, bar := range bars {
		top = max(top, bar.Value)
	}
	return chart.Row{Height: vg.Length(45 + 17*max(4, len(bars))), Panels: []chart.Panel{chart.Bars(title, chart.Linear(label, top), bars)}}
}

// ForBottleneck returns the ladder, and the gain of each limit alone.
func ForBottleneck(r *bottleneck.Result) []Figure {
	const most = 8
	fill := func(step bottleneck.Step) chart.Fill {
		for cause := range record.NumCauses {
			if strings.HasPrefix(step.Cause, cause.String()) {
				return causeFills[cause]
			}
		}
		return chart.Fill{Color: chart.Grey}
	}
	ladder := []chart.Bar{valueBar("as it is", r.Metric, r.Baseline, chart.Fill{Color: chart.Grey})}
	for i, step := range r.Ladder {
		ladder = append(ladder, valueBar(fmt.Sprintf("%d. %s", i+1, step.Name), r.Metric, step.Value, fill(step)))
	}
	rows := []chart.Row{barRow("The ladder: each step keeps those above it", r.Metric, ladder)}
	var gains []chart.Bar
	for _, step := range r.Limits {
		if step.Helps() && len(gains) < most {
			gains = append(gains, valueBar(step.Name, r.Metric, step.Gain, fill(step)))
		}
	}
	if len(gains) > 0 {
		rows = append(rows, barRow("Each limit relaxed alone", "Gain in "+r.Metric, gains))
	}
	return []Figure{{"ladder", chart.Page{
		Title: "What to change: " + r.Scenario, Subtitle: "Settings are relaxed tenfold, and nodes and disks twofold.", Rows: rows,
	}}}
}

// ForPlan returns the goal's first metric at each value that was tried.
func ForPlan(r *plan.Result) []Figure {
	var bars []chart.Bar
	for _, p := range r.Points {
		fill, verdict := chart.Fill{Color: chart.Orange}, " (missed)"
		if p.Met == r.Seeds {
			fill, verdict = chart.Fill{Color: chart.Blue}, " (met)"
		}
		bar := valueBar(p.Text, p.Telling.Metrics[0].Name, p.Telling.Metrics[0].Value, fill)
		bar.Text += verdict
		bars = append(bars, bar)
	}
	return []Figure{{"plan", chart.Page{
		Title: "How much is enough: " + r.Scenario, Subtitle: "The goal is " + strings.Join(r.Want, " and ") + ". A bar shows the first seed to miss it, or else the first.",
		Rows: []chart.Row{barRow(r.Key, r.Runs[0].Metrics[0].Name, bars)},
	}}}
}
