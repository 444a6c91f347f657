package plots

import (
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
	if r.From > 0 || r.To < r.End {
		shade := chart.Shade{Label: "Not measured", From: r.From.Seconds(), To: end}
		if r.To < r.End {
			shade.To = max(r.From, r.To).Seconds()
		}
		marks = append(marks, shade)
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
	panel := timePanel(r, chart.Count(unit, linesPeak(lines)*headroom), present(lines...))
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

func linesPeak(lines []chart.Steps) float64 {
	var top float64
	for _, line := range lines {
		top = max(top, peak(line.Values))
	}
	return top
}
