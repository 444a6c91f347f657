package plots

import (
	"fmt"
	"image/color"
	"math"
	"time"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

// One probe's line often lies on that of the one before. So that both show, the first is wide and the syncs are dashed.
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
	page := chart.Page{
		Title:    "Pods past each probe",
		Subtitle: format.Plural(digest.Pods, "pod") + ", all nodes together.",
	}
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
		page.Rows = append(page.Rows, panelRow(190, panel))
	}
	return page
}

func progressPanel(set startup.Set) chart.Panel {
	start := startup.Time(math.MaxInt64)
	pods := 0
	for p := range set.Pods() {
		start = min(start, p.First())
		pods++
	}
	var panel chart.Panel
	var end float64
	for probe := range record.NumProbes {
		line := progressLine(probe, set.Times(probe), start)
		end = max(end, peak(line.Edges))
		panel.Marks = append(panel.Marks, line)
	}
	panel.X = chart.Time("Time from the first probe", end*headroom)
	panel.Y = chart.Count("Pods", float64(pods)*headroom)
	if pods == 0 {
		panel.Note = "No pod reached a kubelet"
	}
	return panel
}

// progressLine counts the pods that have passed a probe, from the sorted times at which they did.
func progressLine(probe record.Probe, times []startup.Time, start startup.Time) chart.Steps {
	// More steps than this would be finer than the picture.
	const mostSteps = 1000
	line := chart.Steps{Label: probe.String(), Stroke: probeStrokes[probe], Edges: []float64{0}, Values: []float64{0}}
	if len(times) == 0 {
		line.Label += " (missing)"
		line.Values[0] = math.NaN()
	}
	every := 1 + len(times)/mostSteps
	for i, at := range times {
		if i%every == 0 || i == len(times)-1 {
			line.Edges = append(line.Edges, time.Duration(at-start).Seconds())
			line.Values = append(line.Values, float64(i+1))
		}
	}
	line.Edges = append(line.Edges, math.Inf(1))
	return line
}

func probeLatency(digest startup.Digest) chart.Page {
	const barHeight, leastBars = 11, 12
	shades := []color.Color{chart.Sky, chart.Blue, chart.Ink}
	var bars []chart.Bar
	var top float64
	for _, span := range digest.Spans {
		// The labels of a span's three bars together make its caption.
		names := []string{span.Name, format.Plural(span.Pods, "pod"), ""}
		if span.Unfinished > 0 {
			names[2] = format.Count(float64(span.Unfinished)) + " unfinished"
		}
		if len(bars) > 0 { // An empty bar parts one span from the next.
			bars = append(bars, chart.Bar{Fill: chart.Fill{Color: color.Transparent}})
		}
		for i, seconds := range []float64{span.P50, span.P90, span.P99} {
			bars = append(bars, chart.Bar{
				Name:  names[i],
				Value: max(0, seconds),
				Text:  percentiles[i].name + " " + format.Seconds(seconds),
				Fill:  chart.Fill{Color: shades[i]},
			})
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
		Rows:     []chart.Row{panelRow(30+barHeight*vg.Length(max(len(bars), leastBars)), panel)},
	}
}
