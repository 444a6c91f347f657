package plots

import (
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func utilization(r *record.Result) chart.Page {
	b := newBins(&r.Timeline, levelBins)
	lines := []chart.Steps{
		b.line("CPU", record.CPUUtilization, chart.Stroke{Color: chart.Blue, Width: 1.8}),
		b.line("Memory", record.MemoryUtilization, chart.Stroke{Color: chart.Orange, Width: 1.3}),
		b.line("GPU", record.GPUUtilization, chart.Stroke{Color: chart.Green, Width: 0.9}),
		b.line("Disk in use", record.DiskUtilization,
			chart.Stroke{Color: chart.Purple, Width: 1.3, Dashes: chart.Dashed}),
	}
	highest := linesPeak(r, lines)
	// Show the way up to a full cluster, unless that would flatten a nearly empty one.
	top := max(highest, 1)
	if highest < 0.25 {
		top = highest * headroom
	}
	resources := timePanel(r, chart.Share("Share of allocatable", top), present(lines...))
	resources.Title = "Resources requested, on nodes that work"

	pods := countPanel(r, "Pods", "Pods",
		b.line("Pods running", record.PodsRunning, chart.Stroke{Color: chart.Green, Width: 1.3}))
	nodes := countPanel(r, "Nodes", "Nodes",
		b.line("Nodes in use", record.NodesInUse, chart.Stroke{Color: chart.Ink, Width: 1.3}))

	return chart.Page{
		Title:    "Utilisation",
		Subtitle: b.caption(),
		Rows:     []chart.Row{panelRow(145, resources), panelRow(105, pods), panelRow(105, nodes)},
	}
}
