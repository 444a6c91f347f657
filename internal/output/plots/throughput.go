package plots

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

const (
	// A peak more than spikeRatio times the usual rates is clipped.
	spikeRatio = 2
	// A limit more than farRatio times the rates is left off the scale.
	farRatio = 4
)

var limitStroke = chart.Stroke{Color: chart.Ink, Width: 0.9, Dashes: chart.Dashed}

// throughputLimits are the limits on binding, which the figure draws if the run has them.
var throughputLimits = []struct {
	name, label, unit string
	stroke            chart.Stroke
}{
	{record.SchedulerLimit, "Scheduler's limit", "calls/s", limitStroke},
	{record.BindLimit, "Bind limiter", "pods/s", chart.Stroke{Color: chart.Ink, Width: 1.2, Dashes: chart.Dotted}},
}

func throughput(r *record.Result) chart.Page {
	b := newBins(&r.Timeline, rateBins(&r.Timeline))
	lines := rateLines(b)
	marks := present(lines...)
	ceiling := rateCeiling(scaleLines(r, lines))
	idle := ceiling == 0

	top := ceiling
	for _, limit := range throughputLimits {
		qps := limitQPS(r, limit.name)
		if qps <= 0 {
			continue
		}
		label := limit.label + ", " + format.Number(qps) + " " + limit.unit
		if idle || qps <= farRatio*ceiling {
			top = max(top, qps)
		} else {
			label += " (far above this scale)"
		}
		marks = append(marks, chart.Rule{Label: label, At: qps, Stroke: limit.stroke})
	}

	top *= headroom
	spikes := overflows(lines, top)

	caption := b.caption()
	if len(spikes) > 0 {
		caption += " Triangles mark peaks that run off the scale."
	}
	panel := timePanel(r, chart.Linear("Rate (per second)", top), append(marks, spikes...))
	if idle {
		panel.Note = "No pod was submitted, bound, started or finished"
	}
	return chart.Page{Title: "Throughput", Subtitle: caption, Rows: []chart.Row{panelRow(200, panel)}}
}

// rateBins returns how many bins the run has pods to fill. With only a few in
// each, a steady rate would look ragged. If binding takes up only part of the run,
// that part gets the bins: wide ones would average away its reaching the limit.
func rateBins(t *record.Timeline) int {
	const podsPerBin, fewest, most, finest = 20, 30, 150, 600
	var pods float64
	first, last := t.Rows(), -1
	for row, rate := range t.Values(record.BindRate) {
		if finite(rate) && rate > 0 {
			pods += rate * t.Step.Seconds()
			first = min(first, row)
			last = row
		}
	}
	if last < 0 {
		return most
	}
	whileBinding := min(max(pods/podsPerBin, fewest), most)
	return int(min(whileBinding*float64(t.Rows())/float64(last-first+1), finest))
}

// rateLines returns the lines from the widest to the thinnest, so that all of
// them show where they coincide, as they do in a healthy cluster.
func rateLines(b bins) []chart.Steps {
	calls := b.line("Scheduler's API calls", record.Calls(record.SchedulerLimit), chart.Stroke{Color: chart.Grey, Width: 1})
	bound := b.line("Pods bound", record.BindRate, chart.Stroke{Color: chart.Blue, Width: 1.9})
	if !differ(calls.Values, bound.Values) {
		calls.Values = nil
	}
	return slices.DeleteFunc([]chart.Steps{
		b.line("Pods submitted", record.SubmitRate, chart.Stroke{Color: chart.Orange, Width: 2.6}),
		bound,
		b.line("Pods started", record.StartRate, chart.Stroke{Color: chart.Sky, Width: 0.9}),
		b.line("Pods finished", record.FinishRate, chart.Stroke{Color: chart.Purple, Width: 0.9}),
		calls,
	}, func(line chart.Steps) bool { return line.Values == nil })
}

// differ reports whether two rates part by more than a call falling in one bin
// and its bind in the next would explain.
func differ(calls, binds []float64) bool {
	const tolerance = 0.05
	if len(calls) != len(binds) {
		return true
	}
	var gap, total float64
	for i := range calls {
		if finite(calls[i] + binds[i]) {
			gap += math.Abs(calls[i] - binds[i])
			total += calls[i]
		}
	}
	return gap > tolerance*total
}

// limitQPS returns a limit's rate, or zero if the run has no such limit.
func limitQPS(r *record.Result, name string) float64 {
	for _, limit := range r.Limits {
		if limit.Name == name && finite(limit.QPS) {
			return limit.QPS
		}
	}
	return 0
}

// rateCeiling returns the highest rate that is not a spike. A spike stands far
// above what every line reaches once its few highest bins are set aside.
func rateCeiling(lines [][]float64) float64 {
	const binsPerSpike = 25
	var usual float64
	var all []float64
	for _, line := range lines {
		busy := slices.DeleteFunc(slices.Clone(line), func(v float64) bool { return !finite(v) || v <= 0 })
		slices.Sort(busy)
		if rest := len(busy) - max(len(busy)/binsPerSpike, 1); rest > 0 {
			usual = max(usual, busy[rest-1])
		}
		all = append(all, busy...)
	}
	if usual > 0 {
		all = slices.DeleteFunc(all, func(v float64) bool { return v > spikeRatio*usual })
	}
	return peak(all)
}

// overflows labels each line that rises above top with its peak.
func overflows(lines []chart.Steps, top float64) []chart.Mark {
	var marks []chart.Mark
	for _, line := range lines {
		var over []int
		for i, v := range line.Values {
			if v > top {
				over = append(over, i)
			}
		}
		if len(over) == 0 {
			continue
		}
		slices.SortStableFunc(over, func(i, j int) int { return cmp.Compare(line.Values[j], line.Values[i]) })
		mark := chart.Overflow{
			Label: line.Label + ": peak of " + format.Number(line.Values[over[0]]) + "/s",
			Color: line.Stroke.Color,
		}
		for _, i := range over {
			mark.X = append(mark.X, (line.Edges[i]+line.Edges[i+1])/2)
		}
		marks = append(marks, mark)
	}
	return marks
}
