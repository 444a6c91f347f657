package plots

import (
	"fmt"
	"image/color"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func topologies(r *record.Result) chart.Page {
	const most = 6
	page := chart.Page{Title: "Containers of each topology", Subtitle: "A pod for each container, and one for the master."}
	if len(r.Topologies) > most {
		page.Subtitle += fmt.Sprintf(" The first %d of %s topologies.", most, chart.Number(float64(len(r.Topologies))))
	}
	for _, t := range r.Topologies[:min(most, len(r.Topologies))] {
		page.Rows = append(page.Rows, chart.Row{Height: 130, Panels: []chart.Panel{topologyPanel(r, &t)}})
	}
	return page
}

func topologyPanel(r *record.Result, t *record.Topology) chart.Panel {
	var edges, planned, created, running, up []float64
	for _, p := range t.History {
		edges = append(edges, p.At.Seconds())
		planned, created, running = append(planned, float64(p.Planned)), append(created, float64(p.Created)), append(running, float64(p.Running))
		if up = append(up, 0); p.Up {
			up[len(up)-1] = float64(p.Running)
		}
	}
	edges = append(edges, max(r.End.Seconds(), float64(r.Timeline.Rows())*r.Timeline.Step.Seconds()))
	marks := []chart.Mark{
		chart.Area{Label: "Running, and up", Fill: chart.Fill{Color: chart.Sky}, Edges: edges, Low: make([]float64, len(up)), High: up},
		chart.Area{Label: "Running, but down", Fill: chart.Fill{Color: chart.Vermilion, Hatch: color.White}, Edges: edges, Low: up, High: running},
		chart.Steps{Label: "Created", Stroke: chart.Stroke{Color: chart.Blue, Width: 1.9}, Edges: edges, Values: created},
		chart.Steps{Label: "Planned", Stroke: chart.Stroke{Color: chart.Ink, Width: 1, Dashes: chart.Dashed}, Edges: edges, Values: planned},
	}
	const mostLabelled = 4
	for i, a := range t.Actions[1:] {
		rule := chart.Rule{Stroke: chart.Stroke{Color: chart.Grey, Width: 0.8, Dashes: chart.Dotted}, At: a.Requested.Seconds(), Upright: true}
		if i < mostLabelled {
			rule.Label = fmt.Sprintf("%s at %s: %s", a.Action, chart.Duration(rule.At), a.Outcome)
		}
		marks = append(marks, rule)
	}
	panel := timePanel(r, chart.Count("Pods", headroom*max(peak(planned), peak(created))), marks)
	panel.Title = t.Name
	return panel
}
