package plots

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim/record"
)

func loads(r *record.Result) chart.Page {
	const most = 2
	page := chart.Page{
		Title:    "Replicas against load",
		Subtitle: "Where the load is above the blue area, the serving replicas use more CPU than they request.",
	}
	sets := summary.LoadsByExcess(r)
	if len(sets) > most {
		page.Subtitle = fmt.Sprintf("The %d of %d sets whose load was longest above what their serving replicas request.",
			most, len(sets))
		sets = sets[:most]
	}
	for _, l := range sets {
		page.Rows = append(page.Rows, panelRow(130, loadPanel(r, l)))
		isIt := func(a record.Availability) bool { return a.Workload == l.Workload && a.Name == l.Name }
		if i := slices.IndexFunc(r.Availability, isIt); i >= 0 && len(r.Availability[i].History) > 0 {
			page.Rows = append(page.Rows, panelRow(100, replicasPanel(r, r.Availability[i])))
		}
	}
	return page
}

func loadPanel(r *record.Result, l record.Load) chart.Panel {
	requested := chart.Area{Label: "Requested by serving replicas", Fill: chart.Fill{Color: chart.Sky}}
	for _, p := range l.Requested {
		requested.Edges = append(requested.Edges, p.At.Seconds())
		requested.Low = append(requested.Low, 0)
		requested.High = append(requested.High, float64(p.CPUMilli)/1000)
	}
	requested.Edges = append(requested.Edges, timeAxisEnd(r))
	load := chart.Steps{Label: "Load", Stroke: chart.Stroke{Color: chart.Vermilion, Width: 1.5}, Edges: []float64{0}}
	for i, milli := range l.PeakMilli {
		load.Edges = append(load.Edges, r.End.Seconds()*float64(i+1)/float64(len(l.PeakMilli)))
		load.Values = append(load.Values, float64(milli)/1000)
	}
	top := headroom * linesPeak(r, []chart.Steps{load, {Edges: requested.Edges, Values: requested.High}})
	panel := timePanel(r, chart.Linear("Cores", top), []chart.Mark{requested, load})
	panel.Title = "CPU of " + summary.LoadName(l)
	return panel
}
