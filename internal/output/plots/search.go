package plots

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/bottleneck"
	"github.com/ksim/ksim/sim/record"
)

func valueBar(name, metric string, value record.Value, fill chart.Fill) chart.Bar {
	x, _ := value.Number()
	return chart.Bar{Name: name, Value: max(0, x), Text: valueText(metric, value), Fill: fill}
}

func valueText(metric string, value record.Value) string {
	if x, isNumber := value.Number(); isNumber {
		return amount(metric, x)
	}
	return value.String()
}

// barRow lists bars whose values have the unit of a metric.
func barRow(title, metric, label string, bars []chart.Bar) chart.Row {
	top := 0.0
	for _, bar := range bars {
		top = max(top, bar.Value)
	}
	return panelRow(vg.Length(45+17*max(4, len(bars))), chart.Bars(title, linearAxis(metric, label, top), bars))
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
	rows := []chart.Row{barRow("The ladder: each step keeps those above it", r.Metric, catalog.Label(r.Metric), ladder)}
	var gains []chart.Bar
	for _, step := range r.Limits {
		if step.Helps() && len(gains) < most {
			gains = append(gains, valueBar(step.Name, r.Metric, step.Gain, stepFill(step)))
		}
	}
	if len(gains) > 0 {
		rows = append(rows, barRow("Each limit relaxed alone", r.Metric, catalog.Label(r.Metric)+", gained", gains))
	}
	return []Figure{{"ladder", chart.Page{
		Title:    "What to change: " + r.Scenario,
		Subtitle: "Settings are relaxed tenfold, and nodes and disks twofold.",
		Rows:     rows,
	}}}
}
