package compare

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim/record"
)

// Tally takes in an experiment's rounds. Its size does not grow with their number.
type Tally struct {
	experiment *experiment.Experiment
	first      experiment.Round
	warnings   *experiment.Warnings
	// pairs has a list of metrics for each variant that is no baseline, and work what those variants got done.
	pairs [][]pair
	work  []workByScope
	// fills holds each variant's packing curve, summed over the rounds.
	fills [][]record.FillPoint
}

// NewTally returns an empty Tally. The first variant of each of the experiment's groups is its baseline.
func NewTally(e *experiment.Experiment) *Tally {
	return &Tally{experiment: e, warnings: experiment.NewWarnings(e)}
}

// Metrics lists the metrics that any of some runs has. Runs differ in them when
// they differ in their workloads or plugins.
func Metrics(runs ...record.Result) []catalog.Named {
	var names []string
	var added []record.PluginMetric
	for _, run := range runs {
		added = append(added, run.PluginMetrics...)
		for _, metric := range run.Metrics {
			names = append(names, metric.Name)
		}
	}
	return slices.Concat(catalog.Names(workloads(runs...)), catalog.OfControllers(names), catalog.OfPlugins(added))
}

// workloads names those of some runs. The first of a run's Startup is skipped, since it covers all pods.
func workloads(runs ...record.Result) []string {
	var names []string
	for _, run := range runs {
		for _, latency := range run.Startup[1:] {
			if !slices.Contains(names, latency.Workload) {
				names = append(names, latency.Workload)
			}
		}
	}
	return names
}

// Add takes in the next round.
func (t *Tally) Add(round experiment.Round) {
	if t.first == nil {
		t.begin(round)
	}
	t.warnings.Add(round)
	for i, run := range round {
		// The mean curve goes only as far as that of every seed did.
		sums := t.fills[i][:min(len(t.fills[i]), len(run.Fill))]
		for j := range sums {
			sums[j].UnallocatedPct += run.Fill[j].UnallocatedPct
		}
		t.fills[i] = sums
	}
	groups := t.experiment.Groups
	for i, pairs := range t.pairs {
		baseline, variant := figuresOf(round[i%groups]), figuresOf(round[i+groups])
		t.work[i].add(baseline, variant, t.experiment.Base.Until != nil)
		for m := range pairs {
			pairs[m].add(baseline.figures, variant.figures)
		}
	}
}

// begin learns from the first round which metrics and curves there are to follow.
func (t *Tally) begin(round experiment.Round) {
	t.first = round
	for _, run := range round {
		sums := slices.Clone(run.Fill)
		for j := range sums {
			sums[j].UnallocatedPct = 0
		}
		t.fills = append(t.fills, sums)
	}
	variants, groups := t.experiment.Variants, t.experiment.Groups
	for i := groups; i < len(round); i++ {
		var pairs []pair
		done := workByScope{}
		for _, metric := range Metrics(round[i%groups], round[i]) {
			scope := strings.TrimSuffix(metric.FullName, metric.Name)
			pairs = append(pairs, pair{
				metric:    metric,
				unstarted: scope + "pods_unstarted",
				ownWork:   done.of(scope),
				allWork:   done.of(""),
				repeats:   metric.Workload != catalog.Overall,
				baseline:  side{name: variants[i%groups].Values[0], texts: map[string]int{}},
				variant:   side{name: variants[i].Values[0], texts: map[string]int{}},
			})
		}
		t.pairs = append(t.pairs, pairs)
		t.work = append(t.work, done)
	}
}

// figures is a run's metrics by name.
type figures map[string]record.Value

func index(list record.Metrics) figures {
	byName := make(figures, len(list))
	for _, metric := range list {
		byName[metric.Name] = metric.Value
	}
	return byName
}

// Result judges the rounds. Each of gated is a metric that must not get worse, and has passed CheckGates.
func (t *Tally) Result(gated ...string) *Result {
	e := t.experiment
	result := &Result{
		Scenario:  e.Base.Name,
		Key:       e.Key,
		FirstSeed: e.Base.Seed,
		Seeds:     e.Seeds,
		Compared:  e.Varies[0].Values,
		FirstRuns: t.first,
		Warnings:  t.warnings.List(),
	}
	if len(e.Varies) > 1 {
		result.At = e.Varies[1]
	}
	for _, v := range e.Variants {
		result.Values = append(result.Values, v.Value)
	}
	for _, sums := range t.fills {
		means := slices.Clone(sums)
		for j := range means {
			means[j].UnallocatedPct /= float64(e.Seeds)
		}
		result.Fills = append(result.Fills, means)
	}
	for i, pairs := range t.pairs {
		values := e.Variants[i+e.Groups].Values
		contrast := Contrast{Baseline: result.Compared[0], Variant: values[0]}
		if len(values) > 1 {
			contrast.At = values[1]
			contrast.Setting = result.At.Key + "=" + values[1]
		}
		for _, p := range pairs {
			switch {
			case !p.metric.IsText:
				row := p.judge()
				contrast.Rows = append(contrast.Rows, row)
				if slices.Contains(gated, row.Metric) {
					result.Gates = append(result.Gates, p.gate(contrast.Title(), row))
				}
			case p.differed && !p.baseline.absent && !p.variant.absent:
				contrast.Texts = append(contrast.Texts, TextRow{
					Metric:   p.metric.FullName,
					Baseline: p.baseline.texts,
					Variant:  p.variant.texts,
					Repeats:  p.repeats,
				})
			}
		}
		result.Contrasts = append(result.Contrasts, contrast)
	}
	return result
}
