package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

// logRatio is the spread of latencies beyond which their axis is logarithmic.
const logRatio = 100

// workloadColors also bounds the number of workloads that get a curve.
var workloadColors = []color.Color{chart.Blue, chart.Orange, chart.Green, chart.Vermilion, chart.Sky, chart.Purple}

var percentiles = []struct {
	name   string
	dashes []vg.Length
}{{"p50", chart.Dotted}, {"p90", chart.DashDot}, {"p99", chart.Dashed}}

func latency(r *record.Result) chart.Page {
	var all record.Latency
	var workloads []record.Latency
	if len(r.Startup) > 0 {
		all = r.Startup[0]
		workloads = slices.DeleteFunc(slices.Clone(r.Startup[1:]), func(l record.Latency) bool { return l.Pods == 0 })
	}
	caption := fmt.Sprintf("%s measured; %s never started.",
		format.Plural(all.Pods, "pod"), format.Count(float64(all.Unstarted)))
	switch most := len(workloadColors); {
	case len(workloads) == 1: // Its curve would be that of all pods.
		workloads = nil
	case len(workloads) > most:
		caption += fmt.Sprintf(" The %d largest of %d workloads are shown.", most, len(workloads))
		slices.SortStableFunc(workloads, func(a, b record.Latency) int { return cmp.Compare(b.Pods, a.Pods) })
		workloads = workloads[:most]
	}
	return chart.Page{
		Title:    "Start-up latency",
		Subtitle: caption,
		Rows:     []chart.Row{panelRow(190, curvePanel(all, workloads, r.Metrics), stagePanel(all))},
	}
}

func curvePanel(all record.Latency, workloads []record.Latency, metrics record.Metrics) chart.Panel {
	curves := []chart.Steps{curve("All pods", all, chart.Stroke{Color: chart.Ink, Width: 1.9})}
	for i, w := range workloads {
		curves = append(curves, curve(w.Workload, w, chart.Stroke{Color: workloadColors[i], Width: 1.1}))
	}
	panel := chart.Panel{Title: "Distribution", Weight: 1.6, Y: chart.Share("Pods started within this time", 1)}
	var seconds []float64
	for _, c := range curves {
		panel.Marks = append(panel.Marks, c)
		seconds = append(seconds, c.Edges...)
	}
	for _, p := range percentiles {
		rule := chart.Rule{Stroke: chart.Stroke{Color: chart.Grey, Width: 0.8, Dashes: p.dashes}, Upright: true}
		switch at, known := metrics.Get("startup_" + p.name + "_s").Number(); {
		case known:
			rule.Label = p.name + " = " + format.Seconds(at)
			rule.At = at
		case all.Unstarted > 0:
			// The percentile is null because it falls on a pod that never started.
			rule.Label = p.name + " not reached"
			rule.At = math.Inf(1)
		default:
			continue
		}
		panel.Marks = append(panel.Marks, rule)
		seconds = append(seconds, rule.At)
	}
	panel.X = latencyAxis(seconds)
	if len(all.Curve) == 0 {
		panel.Note = "No measured pod started"
	}
	return panel
}

// curve rises from zero at each known point, and holds its last share for ever.
func curve(name string, l record.Latency, stroke chart.Stroke) chart.Steps {
	if l.Unstarted > 0 {
		name += " (" + format.Count(float64(l.Unstarted)) + " never started)"
	}
	steps := chart.Steps{Label: name, Stroke: stroke, Edges: []float64{0}, Values: []float64{0}}
	for _, p := range l.Curve {
		if finite(p.Seconds) && finite(p.Share) {
			steps.Edges = append(steps.Edges, p.Seconds)
			steps.Values = append(steps.Values, p.Share)
		}
	}
	steps.Edges = append(steps.Edges, math.Inf(1))
	return steps
}

func latencyAxis(seconds []float64) chart.Axis {
	const label = "Time from submission to running"
	high := peak(seconds)
	low := high
	for _, s := range seconds {
		if s > 0 {
			low = min(low, s)
		}
	}
	if high > logRatio*low {
		return chart.LogTime(label, low, high*1.5)
	}
	return chart.Time(label, high*headroom)
}

func stagePanel(all record.Latency) chart.Panel {
	var bars []chart.Bar
	for stage := range record.NumStages {
		if wait := all.StageSeconds[stage]; all.Pods > 0 && finite(wait) {
			bars = append(bars, chart.Bar{
				Name: stage.String(), Value: wait, Text: format.Seconds(wait), Fill: chart.Fill{Color: chart.Grey},
			})
		}
	}
	panel := chart.Bars("Wait by stage", chart.Time("Mean wait of a pod", peak(all.StageSeconds[:])), bars)
	if len(bars) == 0 {
		panel.Note = "No pod was measured"
	}
	return panel
}
