package plots

import (
	"fmt"
	"image/color"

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
	// The first action is the submission, which the lines show by beginning there.
	marks = append(marks, actionRules(t.Actions[1:])...)
	panel := timePanel(r, chart.Count("Pods", headroom*max(peak(planned), peak(created))), marks)
	panel.Title = t.Name
	return panel
}

// actionRules marks when each action was asked for, and names the first few in the legend.
func actionRules(actions []record.TopologyAction) []chart.Mark {
	const mostLabelled = 4
	dotted := chart.Stroke{Color: chart.Grey, Width: 0.8, Dashes: chart.Dotted}
	var marks []chart.Mark
	for i, a := range actions {
		rule := chart.Rule{Stroke: dotted, At: a.Requested.Seconds(), Upright: true}
		if i < mostLabelled {
			rule.Label = fmt.Sprintf("%s at %s: %s", a.Action, format.Seconds(rule.At), a.Outcome)
		}
		marks = append(marks, rule)
	}
	return marks
}
