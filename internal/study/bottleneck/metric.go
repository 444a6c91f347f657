package bottleneck

import (
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/record"
)

// yardstick is the metric by which a relaxed limit is judged.
type yardstick struct {
	name   string
	better catalog.Direction
}

func newYardstick(name string, baseline *record.Result) (yardstick, error) {
	var names []string
	for _, m := range baseline.Metrics {
		names = append(names, m.Name)
	}
	all := catalog.Metrics()
	d := all[max(0, slices.IndexFunc(all, func(d catalog.Definition) bool { return strings.HasSuffix("."+name, "."+d.Name) }))]
	switch {
	case !slices.Contains(names, name):
		return yardstick{}, &input.Error{File: "--metric " + name, Problem: "there is no such metric" + input.Suggest(name, names)}
	case d.IsText:
		return yardstick{}, &input.Error{File: "--metric " + name, Problem: "is a text, and a gain needs a number, such as startup_mean_s"}
	case d.Better != catalog.Neither:
		return yardstick{name, d.Better}, nil
	case strings.HasSuffix(name, "_s") || strings.HasSuffix(name, "_seconds"):
		return yardstick{name, catalog.Lower}, nil
	}
	return yardstick{name, catalog.Higher}, nil
}

// defaultMetric measures what is most wrong with a run: pods that are stuck for good, or else the flow that queues longer.
func defaultMetric(baseline *record.Result, cutOff bool) string {
	if !cutOff && slices.ContainsFunc(baseline.Unstarted, func(g record.PodGroup) bool { return g.Reason != "" }) {
		return "pods_unstarted"
	}
	excess := func(flow record.Flow) float64 {
		wait, beyondIdle := 0.0, 0.0
		for _, c := range baseline.Causes {
			if c.Flow == flow {
				wait, beyondIdle = wait+c.WaitSeconds, beyondIdle+c.ExcessSeconds
			}
		}
		mean, _ := baseline.Metrics.Get(string(flow) + "_mean_s").Number()
		return mean * beyondIdle / max(wait, math.SmallestNonzeroFloat64)
	}
	if limit, _ := baseline.Metrics.Get("cleanup_bottleneck").Text(); limit != catalog.NoBottleneck && excess(record.FlowCleanup) > excess(record.FlowStartup) {
		return "cleanup_mean_s"
	}
	return "startup_mean_s"
}

// gain is how much better after is than before. A null, such as a quantile that
// is never reached, is worse than any number, so leaving it is an infinite gain.
func (y yardstick) gain(before, after *record.Result) float64 {
	was, wasNumber := before.Metrics.Get(y.name).Number()
	is, isNumber := after.Metrics.Get(y.name).Number()
	switch {
	case !wasNumber && !isNumber:
		return 0
	case !wasNumber:
		return math.Inf(1)
	case !isNumber || y.flatters(before, after):
		return math.Inf(-1)
	}
	if is == was {
		return 0 // and not -0
	}
	return math.Round(float64(y.better)*(is-was)*1e9) / 1e9
}

// flatters reports whether the mean start-up leaves out clearly more pods than it did.
func (y yardstick) flatters(before, after *record.Result) bool {
	prefix, isMean := strings.CutSuffix(y.name, "startup_mean_s")
	count := func(r *record.Result, name string) float64 {
		n, _ := r.Metrics.Get(prefix + name).Number()
		return n
	}
	return isMean && count(after, "pods_unstarted") > count(before, "pods_unstarted")+0.01*count(before, "pods_started")
}
