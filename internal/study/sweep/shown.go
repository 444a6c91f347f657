package sweep

import (
	"math"
	"slices"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/record"
)

// leading are shown first when they vary: the bill, whether pods start at all, how Jobs fare, and how soon pods start.
var leading = []string{"billed_cost", "pods_unstarted", "job_wait_mean_s", "job_time_p99_s", "startup_p99_s"}

// checkWanted refuses a wrong --metric before any run.
func (s *Sweep) checkWanted() error {
	var workloads []string
	for i := range s.Variants {
		sc := s.Variants[i].Scenario()
		for _, w := range sc.Workloads {
			workloads = append(workloads, w.Name)
		}
		for _, t := range sc.Traces {
			workloads = append(workloads, t.Name)
		}
		if sc.Import != nil {
			workloads = append(workloads, "imported")
		}
	}
	slices.Sort(workloads)
	return checkMetrics(s.wanted, s.metricsOf(slices.Compact(workloads)))
}

// metricsOf lists the metrics that the runs have between them, given their workloads.
func (s *Sweep) metricsOf(workloads []string) []catalog.Named {
	return slices.Concat(catalog.Names(workloads), catalog.OfControllers(s.namedMetrics()), s.pluginMetrics())
}

func (s *Sweep) pluginMetrics() []catalog.Named {
	var added []record.PluginMetric
	for i := range s.Variants {
		added = append(added, s.Variants[i].PluginMetrics...)
	}
	return catalog.OfPlugins(added)
}

// namedMetrics lists those that the scenarios name, since a run has an imported controller's only then.
func (s *Sweep) namedMetrics() []string {
	var names []string
	for i := range s.Variants {
		sc := s.Variants[i].Scenario()
		for _, e := range sc.Expect {
			names = append(names, e.Metric)
		}
		if sc.Import != nil {
			names = append(names, sc.Import.Metrics...)
		}
	}
	return names
}

func checkMetrics(wanted []string, known []catalog.Named) error {
	var names []string
	for _, m := range known {
		names = append(names, m.FullName)
	}
	for n, name := range wanted {
		var problem string
		switch i := slices.Index(names, name); {
		case i < 0:
			problem = "there is no such metric" + input.Choices(name, names)
		case known[i].IsText:
			problem = "this is a text, which cannot be plotted; runs.csv has it"
		case slices.Contains(wanted[:n], name):
			problem = "this is listed twice"
		default:
			continue
		}
		return &input.Error{File: "--metric " + name, Problem: problem}
	}
	return nil
}

// chooseShown fills in Shown: the metrics that the user asked for, or else those that vary.
func (r *Result) chooseShown() error {
	if len(r.wanted) > 0 {
		r.Shown = r.wanted
		if len(r.Missing) > 0 {
			// The missing runs may be the only ones that have a wanted metric's workload.
			return nil
		}
		return checkMetrics(r.wanted, r.Metrics)
	}
	varying := slices.DeleteFunc(slices.Clone(r.Metrics), func(m catalog.Named) bool {
		return !r.Differs(m.FullName)
	})
	// The workloads' own metrics are many, so they are shown only if no overall one varies. Those come first.
	ofWorkload := func(m catalog.Named) bool { return m.Workload != catalog.Overall }
	if len(varying) > 0 && !ofWorkload(varying[0]) {
		varying = slices.DeleteFunc(varying, ofWorkload)
	}
	rank := func(m catalog.Named) int {
		if i := slices.Index(leading, m.FullName); i >= 0 {
			return i
		}
		if m.Better != catalog.Neither && !m.IsLowerBound {
			return len(leading)
		}
		return len(leading) + 1
	}
	slices.SortStableFunc(varying, func(a, b catalog.Named) int { return rank(a) - rank(b) })
	for _, m := range varying {
		r.Shown = append(r.Shown, m.FullName)
	}
	return nil
}

// Differs reports whether a metric's mean differs between points that have all
// their runs, if only in being null.
func (r *Result) Differs(metric string) bool {
	var means []float64
	for _, p := range r.Points {
		if p.Runs == r.Seeds {
			means = append(means, p.Estimate(metric).Mean)
		}
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	return len(slices.CompactFunc(means, same)) > 1
}

// Extremes returns the points with the lowest and the highest mean, or none if all are null.
func (r *Result) Extremes(metric string) (lowest, highest []int) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range r.Points {
		if mean := p.Estimate(metric).Mean; !math.IsNaN(mean) {
			low = min(low, mean)
			high = max(high, mean)
		}
	}
	for i, p := range r.Points {
		mean := p.Estimate(metric).Mean
		if mean == low {
			lowest = append(lowest, i)
		}
		if mean == high {
			highest = append(highest, i)
		}
	}
	return lowest, highest
}
