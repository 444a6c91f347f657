package plots

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

// causeFills gives a cause the same look in every figure. The causes take them in order,
// and those at the end are spare. The commonest causes have the plain ones.
var causeFills = []chart.Fill{
	{Color: chart.Vermilion},
	{Color: chart.Purple, Hatch: color.White},
	{Color: chart.Orange},
	{Color: chart.Sky},
	{Color: chart.Blue},
	{Color: chart.Sky, Hatch: chart.Ink},
	{Color: chart.Purple},
	{Color: chart.Orange, Hatch: chart.Ink},
	{Color: chart.Green},
	{Color: chart.Yellow},
	{Color: chart.Blue, Hatch: color.White},
	{Color: chart.Vermilion, Hatch: color.White},
	{Color: chart.Green, Hatch: chart.Ink},
	{Color: chart.Yellow, Hatch: chart.Ink},
	{Color: chart.Ink, Hatch: color.White},
	{Color: chart.Green, Hatch: color.White},
	{Color: chart.Purple, Hatch: chart.Ink},
	{Color: chart.Vermilion, Hatch: chart.Ink},
	{Color: chart.Orange, Hatch: color.White},
	{Color: chart.Sky, Hatch: color.White},
}

func waitCauses(r *record.Result) chart.Page {
	b := newBins(&r.Timeline, levelBins)
	return chart.Page{
		Title:    "What pods waited for",
		Subtitle: b.caption() + " Shares count the pods submitted in the measured interval.",
		Rows: []chart.Row{
			panelRow(190, waitingPanel(r, b), sharePanel(r, record.FlowStartup, "No measured pod waited")),
		},
	}
}

// waitingPanel stacks the pods that wait for each cause.
func waitingPanel(r *record.Result, b bins) chart.Panel {
	var marks []chart.Mark
	low := make([]float64, len(b.edges))
	for _, cause := range causes.In(record.FlowStartup) {
		high := b.mean(record.Waiting(cause))
		if peak(high) == 0 {
			continue
		}
		for i, waiting := range high {
			high[i] = low[i]
			if waiting > 0 { // It may be NaN.
				high[i] += waiting
			}
		}
		marks = append(marks, chart.Area{
			Label: cause.String(), Fill: causeFills[cause], Edges: b.edges, Low: low[:len(high)], High: high,
		})
		low = high
	}
	top := stepsPeak(r, b.edges, low[:max(0, len(b.edges)-1)])
	// Not a Count axis: over a long step, the mean can be a small part of one pod.
	panel := timePanel(r, chart.Linear("Pods waiting to start", top*headroom), marks)
	panel.Title = "Waiting pods, by cause"
	panel.Weight = 1.6
	if len(marks) == 0 {
		panel.Note = "No pod waited"
	}
	return panel
}

// sharePanel ranks the causes of a flow's waiting. The note is for when there was none.
func sharePanel(r *record.Result, flow record.Flow, note string) chart.Panel {
	var bars []chart.Bar
	var largest float64
	for _, c := range r.Causes {
		if c.Flow == flow && c.Share > 0 && finite(c.Share) {
			bars = append(bars, chart.Bar{
				Name: c.Cause.String(), Value: c.Share, Text: format.Percent(c.Share), Fill: causeFills[c.Cause],
			})
			largest = max(largest, c.Share)
		}
	}
	slices.SortStableFunc(bars, func(a, b chart.Bar) int { return cmp.Compare(b.Value, a.Value) })
	panel := chart.Bars("Each cause's share", chart.Share("Share of all waiting", largest), bars)
	if len(bars) == 0 {
		panel.Note = note
	}
	return panel
}
