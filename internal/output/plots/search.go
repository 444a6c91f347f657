package plots

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/bottleneck"
	"github.com/ksim/ksim/internal/study/plan"
	"github.com/ksim/ksim/sim/record"
)

func valueBar(name, metric string, value record.Value, fill chart.Fill) chart.Bar {
	x, _ := value.Number()
	return chart.Bar{Name: name, Value: max(0, x), Text: format.Value(metric, value), Fill: fill}
}

func barRow(title, label string, bars []chart.Bar) chart.Row {
	top := 0.0
	for _, bar := range bars {
		top = max(top, bar.Value)
	}
	return panelRow(vg.Length(45+17*max(4, len(bars))), chart.Bars(title, chart.Linear(label, top), bars))
}

// stepFill is the look of a step's cause, or of the first of a pair.
func stepFill(step bottleneck.Step) chart.Fill {
	first, _, _ := strings.Cut(step.Cause, "+")
	if cause, ok := causes.Named(first); ok {
		return causeFills[cause]
	}
	return chart.Fill{Color: chart.Grey}
}

// ForBottleneck returns the ladder, and the gain of each limit alone.
func ForBottleneck(r *bottleneck.Result) []Figure {
	const most = 8
	ladder := []chart.Bar{valueBar("as it is", r.Metric, r.Baseline, chart.Fill{Color: chart.Grey})}
	for i, step := range r.Ladder {
		ladder = append(ladder, valueBar(fmt.Sprintf("%d. %s", i+1, step.Name), r.Metric, step.Value, stepFill(step)))
	}
	rows := []chart.Row{barRow("The ladder: each step keeps those above it", r.Metric, ladder)}
	var gains []chart.Bar
	for _, step := range r.Limits {
		if step.Helps() && len(gains) < most {
			gains = append(gains, valueBar(step.Name, r.Metric, step.Gain, stepFill(step)))
		}
	}
	if len(gains) > 0 {
		rows = append(rows, barRow("Each limit relaxed alone", "Gain in "+r.Metric, gains))
	}
	return []Figure{{"ladder", chart.Page{
		Title:    "What to change: " + r.Scenario,
		Subtitle: "Settings are relaxed tenfold, and nodes and disks twofold.",
		Rows:     rows,
	}}}
}

// ForPlan returns the goal's first metric at each value that was tried, or else the figures of a ranking.
func ForPlan(r *plan.Result) []Figure {
	if r.Ranking != nil {
		return forRanking(r)
	}
	var bars []chart.Bar
	for _, p := range r.Points {
		metric := p.Telling.Metrics[0]
		bar := valueBar(p.Texts[0], metric.Name, metric.Value, chart.Fill{Color: chart.Blue})
		if p.Met == r.Seeds {
			bar.Text += " (met)"
		} else {
			bar.Text += " (missed)"
			bar.Fill.Color = chart.Orange
		}
		bars = append(bars, bar)
	}
	return []Figure{{"plan", chart.Page{
		Title: "How much is enough: " + r.Scenario,
		Subtitle: "The goal is " + strings.Join(r.Want, " and ") + ". " +
			"A bar shows the first seed to miss it, or else the first.",
		Rows: []chart.Row{barRow(r.Key, r.Runs[0].Metrics[0].Name, bars)},
	}}}
}
