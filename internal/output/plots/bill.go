package plots

import (
	"time"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func bill(r *record.Result) chart.Page {
	b := newBins(&r.Timeline, levelBins)
	needed := b.line("Needed, if packed perfectly", record.NodesReady, chart.Stroke{Color: chart.Green, Width: 1.5})
	shares := [][]float64{b.mean(record.CPUUtilization), b.mean(record.MemoryUtilization), b.mean(record.GPUUtilization)}
	for i := range needed.Values {
		var fullest float64
		for _, share := range shares {
			if share != nil && finite(share[i]) {
				fullest = max(fullest, share[i])
			}
		}
		needed.Values[i] *= fullest
	}
	nodes := countPanel(r, "Nodes that exist, and that are needed", "Nodes",
		b.line("Billed", record.NodesBilled, chart.Stroke{Color: chart.Vermilion, Width: 2.4}),
		b.line("In use", record.NodesInUse, chart.Stroke{Color: chart.Blue, Width: 1.2}),
		needed,
	)
	rows := []chart.Row{panelRow(170, nodes), panelRow(110, totalPanel(r, b))}
	if len(r.Idle) > 0 {
		var bars []chart.Bar
		for _, idle := range r.Idle {
			bars = append(bars, chart.Bar{
				Name: string(idle.KeptBy), Value: idle.Hours, Text: format.Number(idle.Hours), Fill: chart.Fill{Color: chart.Grey},
			})
		}
		const title = "Idle node-hours, by what kept the node"
		rows = append(rows, barRow(title, "billed_node_hours", "Node-hours that no pod requested", bars))
	}
	return chart.Page{
		Title:    "The bill",
		Subtitle: b.caption() + " A node is billed from its order until its removal.",
		Rows:     rows,
	}
}

// totalPanel adds up the cost, or the node-hours if no node has a price.
func totalPanel(r *record.Result, b bins) chart.Panel {
	unit, rates := "Cost", b.mean(record.HourlyCost)
	if peak(rates) == 0 {
		unit, rates = "Node-hours", b.mean(record.NodesBilled)
	}
	line := chart.Line{Stroke: chart.Stroke{Color: chart.Vermilion, Width: 1.9}, X: []float64{0}, Y: []float64{0}}
	for i, rate := range rates {
		line.X = append(line.X, b.edges[i+1])
		line.Y = append(line.Y, line.Y[i]+rate*(b.edges[i+1]-b.edges[i])/time.Hour.Seconds())
	}
	panel := timePanel(r, chart.Linear(unit, peak(line.Y)*headroom), []chart.Mark{line})
	panel.Title = "The bill so far"
	return panel
}
