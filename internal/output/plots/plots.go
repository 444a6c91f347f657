// Package plots turns a run's result into figures. It decides what each one
// shows, and leaves how it looks to package chart.
package plots

import (
	"math"
	"slices"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim/record"
)

// Figure is a plot that is ready to render. It keeps no reference to its result,
// gives the same bytes every time, and is safe for concurrent use.
type Figure struct {
	// Name is the figure's file name, less the extension.
	Name string
	page chart.Page
}

// ForRun returns the figures of one run.
func ForRun(r *record.Result) []Figure {
	figures := []Figure{
		{"throughput", throughput(r)},
		{"bottleneck", waitCauses(r)},
		{"latency", latency(r)},
		{"tail", startupTail(r)},
		{"utilization", utilization(r)},
	}
	if r.JobWaits.Jobs > 0 {
		figures = slices.Insert(figures, 2, Figure{"job_waits", jobWaits(r)})
	}
	if slices.ContainsFunc(r.Nodes, func(n record.Node) bool { return n.KeptBy != "" || n.Ordered > 0 || n.Removed > 0 }) {
		figures = slices.Insert(figures, 0, Figure{"bill", bill(r)})
	}
	if len(r.Availability) > 0 {
		// The report shows the figures in this order, and leads with replicas that were down.
		at := len(figures)
		if len(summary.TroubledSets(r)) > 0 {
			at = 0
		}
		figures = slices.Insert(figures, at, Figure{"availability", availability(r)})
	}
	if len(r.Loads) > 0 {
		figures = append(figures, Figure{"load", loads(r)})
	}
	if len(r.Limits) > 0 {
		figures = append(figures, Figure{"api", api(r)})
	}
	if jobs, _ := r.Metrics.Get("jobs_created").Number(); jobs > 0 {
		figures = append(figures, Figure{"cleanup", cleanup(r)})
	}
	if len(r.DiskUse.Series) > 0 {
		figures = append(figures, Figure{"disks", disks(r)})
	}
	if len(r.Topologies) > 0 {
		figures = append(figures, Figure{"topologies", topologies(r)})
	}
	if len(r.Fill) > 0 {
		figures = append(figures, Figure{"fill", fill(r)})
	}
	return titled(figures, r.Scenario)
}

// titled adds the scenario's name to each figure's title.
func titled(figures []Figure, scenario string) []Figure {
	if scenario != "" {
		for i := range figures {
			figures[i].page.Title += ": " + scenario
		}
	}
	return figures
}

// Title returns the heading that the figure is drawn with.
func (f Figure) Title() string { return f.page.Title }

// PNG renders the figure as a raster image.
func (f Figure) PNG() ([]byte, error) { return f.page.PNG() }

// SVG renders the figure as a vector image.
func (f Figure) SVG() ([]byte, error) { return f.page.SVG() }

// PDF renders the figure for one column of a paper, without its title.
func (f Figure) PDF() ([]byte, error) { return f.page.PDF() }

// headroom keeps the highest value off the top edge of its panel.
const headroom = 1.08

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// peak returns the highest finite value, or zero if none is higher.
func peak(values []float64) float64 {
	var top float64
	for _, v := range values {
		if finite(v) {
			top = max(top, v)
		}
	}
	return top
}
