package plots

import (
	"fmt"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim/record"
)

var wantedStroke = chart.Stroke{Color: chart.Ink, Width: 1, Dashes: chart.Dashed}

func availability(r *record.Result) chart.Page {
	const most = 4
	page := chart.Page{
		Title:    "Serving and wanted replicas",
		Subtitle: "A replica serves while it is Ready on a live node. It is down if it has served, and does not now.",
	}
	sets := r.Availability
	if len(sets) > most {
		b := newBins(&r.Timeline, levelBins)
		title := fmt.Sprintf("All %s, in steps of %s", format.Plural(len(sets), "set"), format.Seconds(b.width.Seconds()))
		page.Rows = append(page.Rows, panelRow(120, countPanel(r, title, "Replicas",
			b.line("Serving", record.ReplicasServing, chart.Stroke{Color: chart.Blue, Width: 1.9}),
			b.line("Wanted", record.ReplicasWanted, wantedStroke),
		)))
		sets = summary.TroubledSets(r)
		sets = sets[:min(most-1, len(sets))]
	}
	for _, a := range sets {
		page.Rows = append(page.Rows, panelRow(120, replicasPanel(r, a)))
	}
	return page
}

func replicasPanel(r *record.Result, a record.Availability) chart.Panel {
	var edges, wanted, serving, due []float64
	for _, p := range a.History {
		edges = append(edges, p.At.Seconds())
		wanted = append(wanted, float64(p.Wanted))
		serving = append(serving, float64(p.Serving))
		due = append(due, float64(p.Serving+p.Down))
	}
	edges = append(edges, timeAxisEnd(r))
	none := make([]float64, len(serving))
	panel := timePanel(r, chart.Count("Replicas", headroom*stepsPeak(r, edges, wanted, due)), []chart.Mark{
		chart.Area{Label: "Serving", Fill: chart.Fill{Color: chart.Sky}, Edges: edges, Low: none, High: serving},
		chart.Area{Label: "Down", Fill: chart.Fill{Color: chart.Vermilion}, Edges: edges, Low: serving, High: due},
		chart.Steps{Label: "Wanted", Stroke: wantedStroke, Edges: edges, Values: wanted},
	})
	panel.Title = a.Kind + " " + summary.SetName(a)
	return panel
}
