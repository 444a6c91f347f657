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
	refuse := func(problem string) (yardstick, error) {
		return yardstick{}, &input.Error{File: "--metric " + name, Problem: problem}
	}
	var names []string
	for _, m := range baseline.Metrics {
		names = append(names, m.Name)
	}
	switch d := catalog.Lookup(name, baseline.PluginMetrics...); {
	case !slices.Contains(names, name):
		return refuse("there is no such metric" + input.Suggest(name, names))
	case d.IsText:
		return refuse("is a text, and a gain needs a number, such as startup_mean_s")
	case d.Better != catalog.Neither:
		return yardstick{name, d.Better}, nil
	case strings.HasSuffix(name, "_s") || strings.HasSuffix(name, "_seconds") || name == "objects_peak":
		return yardstick{name, catalog.Lower}, nil
	}
	return yardstick{name, catalog.Higher}, nil
}

// The metrics that a search picks by itself.
const (
	unstartedPods = "pods_unstarted"
	startupMean   = "startup_mean_s"
	startupOfAll  = "startup_all_mean_s"
	cleanupMean   = "cleanup_mean_s"
)

// defaultMetric measures what is most wrong with a run. If it was not cut off, that is the pods which are stuck
// for good, since their wait has no length. Otherwise it is the flow that queues longer.
func defaultMetric(baseline *record.Result, cutOff bool) string {
	stuck := slices.ContainsFunc(baseline.Unstarted, func(g record.PodGroup) bool { return g.Reason != "" })
	if stuck && !cutOff {
		return unstartedPods
	}
	return slowerFlow(baseline, cutOff)
}

func slowerFlow(baseline *record.Result, cutOff bool) string {
	startup := startupMean
	if cutOff && number(baseline, startupOfAll) > number(baseline, startupMean)+1e-6 {
		startup = startupOfAll
	}
	cleanupLimit, _ := baseline.Metrics.Get("cleanup_bottleneck").Text()
	cleanupIsSlower := number(baseline, cleanupMean)*excessShare(baseline, record.FlowCleanup) >
		number(baseline, startup)*excessShare(baseline, record.FlowStartup)
	if cleanupLimit != catalog.NoBottleneck && cleanupIsSlower {
		return cleanupMean
	}
	return startup
}

// number returns a metric, or 0 if it is null.
func number(r *record.Result, metric string) float64 {
	x, _ := r.Metrics.Get(metric).Number()
	return x
}

// excessShare returns the share of a flow's waiting that an idle cluster would not have had.
// Given the names of some causes, it counts only their excess.
func excessShare(r *record.Result, flow record.Flow, only ...string) float64 {
	var wait, excess float64
	for _, c := range r.Causes {
		if c.Flow != flow {
			continue
		}
		wait += c.WaitSeconds
		if len(only) == 0 || slices.Contains(only, c.Cause.String()) {
			excess += c.ExcessSeconds
		}
	}
	if wait == 0 {
		return 0
	}
	return excess / wait
}

// flow returns the flow that the metric is about.
func (y yardstick) flow() record.Flow {
	if strings.Contains(y.name, "cleanup_") || strings.Contains(y.name, "ttl_lag_") {
		return record.FlowCleanup
	}
	return record.FlowStartup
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
	case is == was:
		return 0 // The product below could be -0.
	}
	return math.Round(float64(y.better)*(is-was)*1e9) / 1e9
}

// flatters reports whether the mean start-up leaves out clearly more pods than it did.
func (y yardstick) flatters(before, after *record.Result) bool {
	prefix, isMean := strings.CutSuffix(y.name, startupMean)
	allowed := number(before, prefix+unstartedPods) + 0.01*number(before, prefix+"pods_started")
	return isMean && number(after, prefix+unstartedPods) > allowed
}
