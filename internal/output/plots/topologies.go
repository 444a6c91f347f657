package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func topologies(r *record.Result) chart.Page {
	const most = 6
	page := chart.Page{
		Title:    "Containers of each topology",
		Subtitle: "A pod for each container, and one for the master.",
	}
	if len(r.Topologies) > most {
		page.Subtitle += fmt.Sprintf(" The first %d of %s topologies.", most, format.Count(float64(len(r.Topologies))))
	}
	for _, t := range r.Topologies[:min(most, len(r.Topologies))] {
		page.Rows = append(page.Rows, panelRow(130, topologyPanel(r, &t)))
	}
	return page
}

func topologyPanel(r *record.Result, t *record.Topology) chart.Panel {
	var edges, planned, created, running []float64
	up := make([]float64, len(t.History))
	for i, p := range t.History {
		edges = append(edges, p.At.Seconds())
		planned = append(planned, float64(p.Planned))
		created = append(created, float64(p.Created))
		running = append(running, float64(p.Running))
		if p.Up {
			up[i] = float64(p.Running)
		}
	}
	edges = append(edges, timeAxisEnd(r))

	upFill := chart.Fill{Color: chart.Sky}
	downFill := chart.Fill{Color: chart.Vermilion, Hatch: color.White}
	solid := chart.Stroke{Color: chart.Blue, Width: 1.9}
	dashed := chart.Stroke{Color: chart.Ink, Width: 1, Dashes: chart.Dashed}
	marks := []chart.Mark{
		chart.Area{Label: "Running, and up", Fill: upFill, Edges: edges, Low: make([]float64, len(up)), High: up},
		chart.Area{Label: "Running, but down", Fill: downFill, Edges: edges, Low: up, High: running},
		chart.Steps{Label: "Created", Stroke: solid, Edges: edges, Values: created},
		chart.Steps{Label: "Planned", Stroke: dashed, Edges: edges, Values: planned},
	}
	panel := timePanel(r, chart.Count("Pods", headroom*stepsPeak(r, edges, planned, created)), marks)
	panel.Title = t.Name
	// The first action is the submission, which the lines show by beginning there.
	markActions(&panel, t.Actions[1:])
	return panel
}

// markActions marks when each action was asked for. A few get a line each and are named in the legend.
// More than that would bury the data, so they are marked as events are.
func markActions(panel *chart.Panel, actions []record.TopologyAction) {
	const mostLines = 8
	dotted := chart.Stroke{Color: chart.Grey, Width: 0.8, Dashes: chart.Dotted}
	for _, a := range actions {
		at := a.Requested.Seconds()
		label := fmt.Sprintf("%s at %s: %s", a.Action, format.Seconds(at), a.Outcome)
		if len(actions) <= mostLines {
			panel.Marks = append(panel.Marks, chart.Rule{Label: label, Stroke: dotted, At: at, Upright: true})
		} else {
			panel.Events = append(panel.Events, chart.Event{Label: label, From: at, To: at})
		}
	}
	slices.SortStableFunc(panel.Events, func(a, b chart.Event) int { return cmp.Compare(a.From, b.From) })
}
