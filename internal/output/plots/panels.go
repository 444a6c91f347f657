package plots

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func panelRow(height vg.Length, panels ...chart.Panel) chart.Row {
	return chart.Row{Height: height, Panels: panels}
}

// timelineSpan returns the seconds that a timeline covers.
func timelineSpan(t *record.Timeline) float64 { return float64(t.Rows()) * t.Step.Seconds() }

// timeAxisEnd allows for the timeline's last step, which may reach past the end of the run.
func timeAxisEnd(r *record.Result) float64 { return max(r.End.Seconds(), timelineSpan(&r.Timeline)) }

// timePanel puts marks on the run's time axis, with its events, and shades what was not measured.
func timePanel(r *record.Result, y chart.Axis, marks []chart.Mark) chart.Panel {
	end := timeAxisEnd(r)
	if r.From > 0 {
		marks = append(marks, chart.Shade{Label: "Warm-up, not measured", To: r.From.Seconds()})
	}
	if r.To < r.End {
		after := chart.Shade{Label: "Not measured", From: max(r.From, r.To).Seconds(), To: end}
		if r.From > 0 {
			// The two shades look alike, so they share an entry in the legend.
			marks[len(marks)-1] = chart.Shade{To: r.From.Seconds()}
			after.Label = "Warm-up and end, not measured"
		}
		marks = append(marks, after)
	}
	panel := chart.Panel{X: chart.Time("Simulated time", end), Y: y, Marks: marks}
	for _, e := range r.Events {
		until := max(e.At, e.Until) // Never is before any instant.
		panel.Events = append(panel.Events, chart.Event{Label: e.Label, From: e.At.Seconds(), To: until.Seconds()})
	}
	return panel
}

// countPanel shows how many of something there were.
func countPanel(r *record.Result, title, unit string, lines ...chart.Steps) chart.Panel {
	panel := timePanel(r, chart.Count(unit, linesPeak(r, lines)*headroom), present(lines...))
	panel.Title = title
	return panel
}

// present returns the lines that have something to show.
func present(lines ...chart.Steps) []chart.Mark {
	var marks []chart.Mark
	for _, line := range lines {
		if line.Values != nil {
			marks = append(marks, line)
		}
	}
	return marks
}

// measured returns the values of the steps that reach into the measured interval. They set a panel's scale,
// so that a rush at the start does not flatten what the metrics are about.
func measured(r *record.Result, edges, values []float64) []float64 {
	var inside []float64
	for i, v := range values {
		if edges[i] < r.To.Seconds() && edges[i+1] > r.From.Seconds() {
			inside = append(inside, v)
		}
	}
	return inside
}

// scaleLines returns the measured values of each line, or all its values if nothing happened in that interval.
func scaleLines(r *record.Result, lines []chart.Steps) [][]float64 {
	var inside, whole [][]float64
	for _, line := range lines {
		inside = append(inside, measured(r, line.Edges, line.Values))
		whole = append(whole, line.Values)
	}
	if peak(slices.Concat(inside...)) == 0 || r.From == 0 && r.To >= r.End {
		return whole
	}
	return inside
}

// linesPeak returns the highest value that a panel of some lines must hold.
func linesPeak(r *record.Result, lines []chart.Steps) float64 {
	return peak(slices.Concat(scaleLines(r, lines)...))
}

// stepsPeak is linesPeak for series that share their edges.
func stepsPeak(r *record.Result, edges []float64, series ...[]float64) float64 {
	var lines []chart.Steps
	for _, values := range series {
		lines = append(lines, chart.Steps{Edges: edges, Values: values})
	}
	return linesPeak(r, lines)
}
