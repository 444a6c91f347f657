package plots

import (
	"fmt"
	"math"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/sim/record"
)

// fillCurve is one packing experiment, as it is to be drawn.
type fillCurve struct {
	label  string
	stroke chart.Stroke
	points []record.FillPoint
}

func fill(r *record.Result) chart.Page {
	return fillPage("", []fillCurve{{"Unallocated", chart.Stroke{Color: chart.Blue, Width: 1.6}, r.Fill}})
}

func fillOverlay(r *compare.Result) chart.Page {
	var curves []fillCurve
	for n, i := range shown(r) {
		if len(r.Fills[i]) > 0 {
			curves = append(curves, fillCurve{r.Values[i], variantStroke(r, n), r.Fills[i]})
		}
	}
	caption := fmt.Sprintf("%s. Means of %d seeds. ", variantsCaption(r), r.Seeds)
	if r.Seeds == 1 {
		caption = variantsCaption(r) + ". "
	}
	return fillPage(caption, curves)
}

// fillRange returns the demand to show, in percent. It leaves out the start,
// where every pod fits and all curves follow the ideal.
func fillRange(curves []fillCurve) (from, to float64) {
	const (
		leastShown = 25
		// A curve has left the ideal once it is this far above it.
		parted  = 0.5
		roundTo = 10
	)
	from, to = 100-leastShown, 1
	for _, c := range curves {
		to = max(to, c.points[len(c.points)-1].DemandPct)
		for _, p := range c.points {
			if p.UnallocatedPct-max(0, 100-p.DemandPct) > parted {
				from = min(from, p.DemandPct-1)
			}
		}
	}
	from = min(from, to-leastShown)
	return max(0, math.Floor(from/roundTo)*roundTo), to
}

func fillPage(caption string, curves []fillCurve) chart.Page {
	from, to := fillRange(curves)
	panel := chart.Panel{
		X: chart.Between("GPU asked for so far (% of capacity)", from, to),
		Y: chart.Linear("GPU unallocated (% of capacity)", (100-from)*headroom),
	}
	for _, c := range curves {
		line := chart.Line{Label: c.label, Stroke: c.stroke}
		for _, p := range c.points {
			if p.DemandPct >= from {
				line.X = append(line.X, p.DemandPct)
				line.Y = append(line.Y, p.UnallocatedPct)
			}
		}
		panel.Marks = append(panel.Marks, line)
	}
	full := min(100, to)
	panel.Marks = append(panel.Marks, chart.Line{
		Label:  "If every pod fitted",
		Stroke: chart.Stroke{Color: chart.Grey, Width: 1, Dashes: chart.Dashed},
		X:      []float64{from, full},
		Y:      []float64{100 - from, 100 - full},
	})
	return chart.Page{
		Title:    "Unallocated GPU against demand",
		Subtitle: caption + "Lower is better.",
		Rows:     []chart.Row{panelRow(220, panel)},
	}
}
