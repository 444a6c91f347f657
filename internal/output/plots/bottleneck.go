package plots

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

// causeFills gives a cause the same look in every figure. The safe hues go round
// twice: plain for the commonest causes, and hatched for the rest.
var causeFills = [record.NumCauses]chart.Fill{
	record.CauseSchedulerQPS:      {Color: chart.Vermilion},
	record.CauseBindLimiter:       {Color: chart.Purple, Hatch: color.White},
	record.CauseSchedulerCPU:      {Color: chart.Orange},
	record.CauseAPILatency:        {Color: chart.Sky},
	record.CauseNodeCapacity:      {Color: chart.Blue},
	record.CauseDiskCapacity:      {Color: chart.Sky, Hatch: chart.Ink},
	record.CauseConstraints:       {Color: chart.Purple},
	record.CauseProvisioner:       {Color: chart.Orange, Hatch: chart.Ink},
	record.CauseKubelet:           {Color: chart.Green},
	record.CauseJobController:     {Color: chart.Yellow},
	record.CauseReplicaController: {Color: chart.Blue, Hatch: color.White},
	record.CauseWorkloadPolicy:    {Color: chart.Vermilion, Hatch: color.White},
	record.CauseTTLController:     {Color: chart.Green, Hatch: chart.Ink},
	record.CauseGarbageCollector:  {Color: chart.Yellow, Hatch: chart.Ink},
}

func waitCauses(r *record.Result) chart.Page {
	b := newBins(&r.Timeline, levelBins)
	return chart.Page{
		Title:    "What pods waited for",
		Subtitle: b.caption() + " Shares count the pods submitted in the measured interval.",
		Rows:     []chart.Row{{Height: 190, Panels: []chart.Panel{waitingPanel(r, b), sharePanel(r, record.FlowStartup, "No measured pod waited")}}},
	}
}

func waitingPanel(r *record.Result, b bins) chart.Panel {
	var marks []chart.Mark
	low := make([]float64, len(b.edges))
	for cause := range record.NumStartupCauses {
		high := b.mean(record.Waiting(cause))
		if peak(high) == 0 {
			continue
		}
		for i, waiting := range high {
			high[i] = low[i]
			if waiting > 0 {
				high[i] += waiting
			}
		}
		marks = append(marks, chart.Area{Label: cause.String(), Fill: causeFills[cause], Edges: b.edges, Low: low[:len(high)], High: high})
		low = high
	}
	// Not a Count axis: over a long step, the mean can be a small part of one pod.
	panel := timePanel(r, chart.Linear("Pods waiting to start", peak(low)*headroom), marks)
	panel.Title, panel.Weight = "Waiting pods, by cause", 1.6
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
			bars = append(bars, chart.Bar{Name: c.Cause.String(), Value: c.Share, Text: chart.Percent(c.Share), Fill: causeFills[c.Cause]})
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
