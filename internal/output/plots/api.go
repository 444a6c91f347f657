package plots

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func api(r *record.Result) chart.Page {
	const columns, steps = 2, 100
	b := newBins(&r.Timeline, steps)
	page := chart.Page{Title: "API calls by client", Subtitle: b.caption() + " A client passes its dashed limit only while it spends its burst."}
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
	top, marks, title := peak(calls.Values), present(calls), limit.Name
	idle := top == 0
	if finite(limit.QPS) {
		remark := " (far above)"
		if idle || limit.QPS <= farRatio*top {
			top, remark = max(top, limit.QPS), ""
		}
		title += fmt.Sprintf(": limit %s/s%s, burst %s", chart.Number(limit.QPS), remark, chart.Number(float64(limit.Burst)))
		marks = append(marks, chart.Rule{At: limit.QPS, Stroke: limitStroke})
	}
	panel := timePanel(r, chart.Linear("Calls a second", top*headroom), marks)
	if panel.Title = title; idle {
		panel.Note = "No calls"
	}
	return panel
}
