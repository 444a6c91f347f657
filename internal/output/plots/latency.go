package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

// workloadColors also bounds the number of workloads that get a curve.
var workloadColors = []color.Color{chart.Blue, chart.Orange, chart.Green, chart.Vermilion, chart.Sky, chart.Purple}

var percentiles = []struct {
	name   string
	dashes []vg.Length
}{{"p50", chart.Dotted}, {"p90", chart.DashDot}, {"p99", chart.Dashed}}

// waits is a distribution of waits, as it is to be drawn.
type waits struct {
	label            string
	stroke           chart.Stroke
	count, unstarted int
	curve            []record.LatencyPoint
}

// waitKind has the words for one kind of wait.
type waitKind struct{ plural, axis, nothing string }

var (
	podWait = waitKind{"Pods", "Time from submission to running", "No measured pod started"}
	jobWait = waitKind{"Jobs", "Time from a Job's creation until all its pods run", "No measured Job started"}
)

var allStroke = chart.Stroke{Color: chart.Ink, Width: 1.9}

// startups returns the waits of all pods and of the largest workloads, and a caption for them.
func startups(r *record.Result) (curves []waits, caption string) {
	var all record.Latency
	var workloads []record.Latency
	if len(r.Startup) > 0 {
		all = r.Startup[0]
		workloads = slices.DeleteFunc(slices.Clone(r.Startup[1:]), func(l record.Latency) bool { return l.Pods == 0 })
	}
	caption = countCaption(all.Pods, all.Unstarted, "pod")
	switch most := len(workloadColors); {
	case len(workloads) == 1: // Its curve would be that of all pods.
		workloads = nil
	case len(workloads) > most:
		caption += fmt.Sprintf(" The %d largest of %d workloads are shown.", most, len(workloads))
		slices.SortStableFunc(workloads, func(a, b record.Latency) int { return cmp.Compare(b.Pods, a.Pods) })
		workloads = workloads[:most]
	}
	curves = []waits{{"All pods", allStroke, all.Pods, all.Unstarted, all.Curve}}
	for i, w := range workloads {
		curves = append(curves, waits{w.Workload, chart.Stroke{Color: workloadColors[i], Width: 1.1}, w.Pods, w.Unstarted, w.Curve})
	}
	return curves, caption
}

func countCaption(count, unstarted int, noun string) string {
	return fmt.Sprintf("%s measured; %s never started.", format.Plural(count, noun), format.Count(float64(unstarted)))
}

func latency(r *record.Result) chart.Page {
	curves, caption := startups(r)
	panel := distributionPanel(podWait, curves)
	panel.Title = "Distribution"
	panel.Weight = 1.6
	panel.Marks = append(panel.Marks, percentileRules(r.Metrics, "startup", curves[0])...)
	var all record.Latency
	if len(r.Startup) > 0 {
		all = r.Startup[0]
	}
	return chart.Page{Title: "Start-up latency", Subtitle: caption, Rows: []chart.Row{panelRow(190, panel, stagePanel(all))}}
}

const tailCaption = " A curve crosses 1% at its 99th percentile."

func startupTail(r *record.Result) chart.Page {
	curves, caption := startups(r)
	return chart.Page{
		Title:    "The tail of start-up latency",
		Subtitle: caption + tailCaption,
		Rows:     []chart.Row{panelRow(190, tailPanel(podWait, curves))},
	}
}

func jobWaits(r *record.Result) chart.Page {
	all := waits{"All Jobs", allStroke, r.JobWaits.Jobs, r.JobWaits.Unstarted, r.JobWaits.Curve}
	row := jobWaitsRow([]waits{all})
	row.Panels[0].Marks = append(row.Panels[0].Marks, percentileRules(r.Metrics, "job_wait", all)...)
	page := chart.Page{
		Title:    "How long Jobs waited",
		Subtitle: countCaption(all.count, all.unstarted, "Job"),
		Rows:     []chart.Row{row},
	}
	if len(r.Queues) > 1 {
		page.Rows = append(page.Rows, queueWaitsRow(r.Queues))
	}
	return page
}

func jobWaitsRow(curves []waits) chart.Row {
	row := panelRow(170, distributionPanel(jobWait, curves), tailPanel(jobWait, curves))
	row.Panels[0].Title = "Distribution"
	row.Panels[1].Title = "Tail"
	return row
}

// queueWaitsRow lists the queues from the longest mean wait down. One whose Jobs never ran comes first.
func queueWaitsRow(queues []record.Queue) chart.Row {
	const mostBars = 12
	queues = slices.DeleteFunc(slices.Clone(queues), func(q record.Queue) bool { return q.Jobs == 0 })
	slices.SortStableFunc(queues, func(a, b record.Queue) int { return cmp.Compare(-a.WaitMean, -b.WaitMean) })
	title := "By queue"
	if len(queues) > mostBars {
		title = fmt.Sprintf("The %d of %d queues that waited longest", mostBars, len(queues))
		queues = queues[:mostBars]
	}
	var bars []chart.Bar
	for _, q := range queues {
		bar := valueBar(neverStarted(cmp.Or(q.Name, "(no queue)"), q.Jobs-q.Started), "job_wait_mean_s",
			record.Number(q.WaitMean), chart.Fill{Color: chart.Grey})
		bars = append(bars, bar)
	}
	return barRow(title, "job_wait_mean_s", catalog.Label("job_wait_mean_s"), bars)
}

func neverStarted(name string, unstarted int) string {
	if unstarted == 0 {
		return name
	}
	return name + " (" + format.Count(float64(unstarted)) + " never started)"
}

// percentileRules marks those percentiles that are among the metrics with some prefix.
func percentileRules(metrics record.Metrics, prefix string, of waits) []chart.Mark {
	var marks []chart.Mark
	for _, p := range percentiles {
		metric := prefix + "_" + p.name + "_s"
		rule := chart.Rule{Stroke: chart.Stroke{Color: chart.Grey, Width: 0.8, Dashes: p.dashes}, Upright: true}
		switch at, known := metrics.Get(metric).Number(); {
		case known:
			rule.Label = p.name + " = " + format.Seconds(at)
			rule.At = at
		case of.unstarted > 0 && catalog.Lookup(metric).Name == metric:
			// The percentile is null because it falls on one that never started.
			rule.Label = p.name + " not reached"
			rule.At = math.Inf(1)
		default:
			continue
		}
		marks = append(marks, rule)
	}
	return marks
}

// steps rises from zero at each known point, and holds its last share for ever.
func (w waits) steps() chart.Steps {
	steps := chart.Steps{Label: neverStarted(w.label, w.unstarted), Stroke: w.stroke, Edges: []float64{0}, Values: []float64{0}}
	for _, p := range w.curve {
		if finite(p.Seconds) && finite(p.Share) {
			steps.Edges = append(steps.Edges, p.Seconds)
			steps.Values = append(steps.Values, p.Share)
		}
	}
	steps.Edges = append(steps.Edges, math.Inf(1))
	return steps
}

func distributionPanel(kind waitKind, curves []waits) chart.Panel {
	panel := waitsPanel(kind, curves)
	panel.Y = chart.Share(kind.plural+" started within this time", 1)
	for _, c := range curves {
		panel.Marks = append(panel.Marks, c.steps())
	}
	return panel
}

// tailPanel shows the share that waited longer than each time. A curve ends at the bottom, with the
// slowest of all, or else levels off at the share that never started.
func tailPanel(kind waitKind, curves []waits) chart.Panel {
	panel := waitsPanel(kind, curves)
	most := 1
	for _, c := range curves {
		most = max(most, c.count)
		steps := c.steps()
		for i, share := range steps.Values {
			steps.Values[i] = 1 - share
		}
		if last := len(steps.Values) - 1; c.unstarted == 0 {
			steps.Edges[last+1] = steps.Edges[last]
		}
		panel.Marks = append(panel.Marks, steps)
	}
	panel.Y = chart.LogShare(kind.plural+" that took longer", 1/float64(most))
	return panel
}

// waitsPanel returns a panel with an axis of time that holds the curves.
func waitsPanel(kind waitKind, curves []waits) chart.Panel {
	var seconds []float64
	for _, c := range curves {
		for _, p := range c.curve {
			seconds = append(seconds, p.Seconds)
		}
	}
	panel := chart.Panel{X: chart.Time(kind.axis, peak(seconds)*headroom)}
	if spansDecades(seconds) {
		panel.X = chart.LogTime(kind.axis, leastPositive(seconds), peak(seconds)*logHeadroom)
	}
	if len(seconds) == 0 {
		panel.Note = kind.nothing
	}
	return panel
}

func stagePanel(all record.Latency) chart.Panel {
	var bars []chart.Bar
	for stage := range record.NumStages {
		if wait := all.StageSeconds[stage]; all.Pods > 0 && finite(wait) {
			bars = append(bars, chart.Bar{
				Name: stage.String(), Value: wait, Text: format.Seconds(wait), Fill: chart.Fill{Color: chart.Grey},
			})
		}
	}
	panel := chart.Bars("Wait by stage", chart.Time("Mean wait of a pod", peak(all.StageSeconds[:])), bars)
	if len(bars) == 0 {
		panel.Note = "No pod was measured"
	}
	return panel
}
