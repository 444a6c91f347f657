package plots

import (
	"fmt"
	"image/color"
	"math"
	"time"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

// A probe often falls on the one before, so the first is wide, and the syncs are dashed.
var probeStrokes = [record.NumProbes]chart.Stroke{
	record.ProbeConfigChange:   {Color: chart.Ink, Width: 2.8},
	record.ProbeRuntimeManager: {Color: chart.Purple, Width: 1.4},
	record.ProbeSandboxPLEG:    {Color: chart.Sky, Width: 1.4},
	record.ProbeSandboxSync:    {Color: chart.Blue, Width: 1.2, Dashes: chart.Dashed},
	record.ProbeRunning:        {Color: chart.Green, Width: 1.4},
	record.ProbeContainerPLEG:  {Color: chart.Orange, Width: 1.4},
	record.ProbeContainerSync:  {Color: chart.Vermilion, Width: 1.2, Dashes: chart.Dashed},
	record.ProbeStatusRunning:  {Color: chart.Ink, Width: 1.2, Dashes: chart.Dotted},
}

// ForProbes returns the figures of the probes of a run or of some logs.
func ForProbes(set startup.Set) []Figure {
	digest := set.Digest()
	return []Figure{{"probes", probeProgress(set, digest)}, {"probe_latency", probeLatency(digest)}}
}

// probeProgress gives each of the first few tests a row.
func probeProgress(set startup.Set, digest startup.Digest) chart.Page {
	const mostRows = 4
	var names []string
	tests := map[string]startup.Set{}
	for _, g := range set {
		if tests[g.Test] == nil {
			names = append(names, g.Test)
		}
		tests[g.Test] = append(tests[g.Test], g)
	}
	page := chart.Page{Title: "Pods past each probe", Subtitle: countPods(digest.Pods) + ", all nodes together."}
	if len(names) > mostRows {
		page.Subtitle += fmt.Sprintf(" The first %d of %d tests are shown.", mostRows, len(names))
		names = names[:mostRows]
	}
	if len(names) == 0 {
		names = []string{startup.WholeLog}
	}
	for _, name := range names {
		panel := progressPanel(tests[name])
		if name != startup.WholeLog {
			panel.Title = name
		}
		page.Rows = append(page.Rows, chart.Row{Height: 190, Panels: []chart.Panel{panel}})
	}
	return page
}

func progressPanel(set startup.Set) chart.Panel {
	// More steps than this would be finer than the picture.
	const mostSteps = 1000
	start, pods := startup.Time(math.MaxInt64), 0
	for p := range set.Pods() {
		start, pods = min(start, p.First()), pods+1
	}
	var panel chart.Panel
	var end float64
	for probe := range record.NumProbes {
		steps := chart.Steps{Label: probe.String(), Stroke: probeStrokes[probe], Edges: []float64{0}, Values: []float64{0}}
		times := set.Times(probe)
		if len(times) == 0 {
			steps.Label, steps.Values[0] = steps.Label+" (missing)", math.NaN()
		}
		for i, at := range times {
			if i%(1+len(times)/mostSteps) == 0 || i == len(times)-1 {
				steps.Edges, steps.Values = append(steps.Edges, time.Duration(at-start).Seconds()), append(steps.Values, float64(i+1))
			}
		}
		end = max(end, peak(steps.Edges))
		steps.Edges = append(steps.Edges, math.Inf(1))
		panel.Marks = append(panel.Marks, steps)
	}
	panel.X, panel.Y = chart.Time("Time from the first probe", end*headroom), chart.Count("Pods", float64(pods)*headroom)
	if pods == 0 {
		panel.Note = "No pod reached a kubelet"
	}
	return panel
}

func probeLatency(digest startup.Digest) chart.Page {
	const barHeight, leastBars = 11, 12
	shades := []color.Color{chart.Sky, chart.Blue, chart.Ink}
	var bars []chart.Bar
	var top float64
	for _, span := range digest.Spans {
		names := []string{span.Name, countPods(span.Pods), ""}
		if span.Unfinished > 0 {
			names[2] = chart.Number(float64(span.Unfinished)) + " unfinished"
		}
		if len(bars) > 0 {
			bars = append(bars, chart.Bar{Fill: chart.Fill{Color: color.Transparent}})
		}
		for i, seconds := range []float64{span.P50, span.P90, span.P99} {
			text := percentiles[i].name + " " + chart.Duration(seconds)
			bars = append(bars, chart.Bar{Name: names[i], Value: max(0, seconds), Text: text, Fill: chart.Fill{Color: shades[i]}})
		}
		top = max(top, span.P99)
	}
	panel := chart.Bars("", chart.Time("Time from one probe to the other", top), bars)
	if len(bars) == 0 {
		panel.Note = "No pod passed two probes that pair"
	}
	return chart.Page{
		Title:    "Time between probes",
		Subtitle: "Each pod's own probes are paired. A pod that lacks either probe is left out.",
		Rows:     []chart.Row{{Height: 30 + barHeight*vg.Length(max(len(bars), leastBars)), Panels: []chart.Panel{panel}}},
	}
}
