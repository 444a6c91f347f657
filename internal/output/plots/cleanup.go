package plots

import (
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func cleanup(r *record.Result) chart.Page {
	b := newBins(&r.Timeline, levelBins)
	jobs := countPanel(r, "Jobs that are still stored", "Jobs",
		b.line("Finished Jobs", record.JobsRetained, chart.Stroke{Color: chart.Blue, Width: 2.4}),
		b.line("Expired, awaiting deletion", record.JobsExpired, chart.Stroke{Color: chart.Green, Width: 1.5}),
		b.line("Being deleted", record.JobsDeleting, chart.Stroke{Color: chart.Orange, Width: 1}),
	)
	pods := countPanel(r, "Pods that are still stored", "Pods",
		b.line("Finished pods", record.PodsRetained, chart.Stroke{Color: chart.Purple, Width: 1.3}),
	)
	shares := sharePanel(r, record.FlowCleanup, "No measured Job expired")
	shares.Title = "What Jobs waited for, from expiry until gone"
	return chart.Page{
		Title:    "Clean-up",
		Subtitle: b.caption() + " Shares count the Jobs created in the measured interval.",
		Rows:     []chart.Row{panelRow(145, jobs), panelRow(105, pods), panelRow(105, shares)},
	}
}
