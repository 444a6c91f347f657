package plots

import (
	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func disks(r *record.Result) chart.Page {
	const columns = 100
	b := newBins(&r.DiskUse, columns)
	heat := chart.Heat{Edges: b.edges}
	for _, node := range r.DiskUse.Series {
		heat.Strips = append(heat.Strips, chart.Strip{Name: string(node.Name), Shares: b.mean(node.Name)})
	}
	height := vg.Length(min(140+6*len(heat.Strips), 300))
	panel := timePanel(r, heat.Axis("", height), []chart.Mark{heat})
	panel.ColorKey = new(chart.Share("Share of the disks in use", 1))
	return chart.Page{
		Title:    "Disk use by node",
		Subtitle: "All of a node's disk groups together. " + b.caption(),
		Rows:     []chart.Row{panelRow(height, panel)},
	}
}
