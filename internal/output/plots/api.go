package plots

import (
	"slices"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func api(r *record.Result) chart.Page {
	const columns, steps = 2, 100
	b := newBins(&r.Timeline, steps)
	page := chart.Page{
		Title:    "API calls by client",
		Subtitle: b.caption() + " A client passes its dashed limit only while it spends its burst.",
	}
	for limits := range slices.Chunk(r.Limits, columns) {
		row := chart.Row{Height: 115}
		for _, limit := range limits {
			row.Panels = append(row.Panels, callsPanel(r, b, limit))
		}
		page.Rows = append(page.Rows, row)
	}
	return page
}

func callsPanel(r *record.Result, b bins, limit record.Limit) chart.Panel {
	calls := b.line("", record.Calls(limit.Name), chart.Stroke{Color: chart.Blue, Width: 1.5})
	marks := present(calls)
	title := limit.Name
	top := stepsPeak(r, calls.Edges, calls.Values)
	idle := top == 0
	if finite(limit.QPS) {
		title += ": limit " + format.Number(limit.QPS) + "/s"
		if idle || limit.QPS <= farRatio*top {
			top = max(top, limit.QPS)
		} else {
			title += " (far above)"
		}
		title += ", burst " + format.Count(float64(limit.Burst))
		marks = append(marks, chart.Rule{At: limit.QPS, Stroke: limitStroke})
	}
	panel := timePanel(r, chart.Linear("Calls a second", top*headroom), marks)
	panel.Title = title
	if idle {
		panel.Note = "No calls"
	}
	return panel
}
