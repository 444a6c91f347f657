package output

import (
	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/report"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/bottleneck"
	"github.com/ksim/ksim/internal/study/plan"
	"github.com/ksim/ksim/sim/scenario"
)

// Bottleneck runs a search for bottlenecks into a result folder, which changes only if all goes well.
func Bottleneck(
	sc *scenario.Scenario, options Options, find func() (*bottleneck.Result, error),
) (*bottleneck.Result, error) {
	return search(sc, options, find, func(f *resultFolder, r *bottleneck.Result) {
		f.report(report.ForBottleneck(sc, r), plots.ForBottleneck(r), options)
	})
}

// Plan runs a plan into a result folder, which changes only if all goes well.
func Plan(sc *scenario.Scenario, options Options, find func() (*plan.Result, error)) (*plan.Result, error) {
	return search(sc, options, find, func(f *resultFolder, r *plan.Result) {
		if r.Ranking != nil && !options.SummaryOnly {
			writeTable(f, "combinations", r, tables.WriteCombinations)
		}
		f.report(report.ForPlan(sc, r), plots.ForPlan(r), options)
	})
}

// search claims the folder, and only then calls find, so that a folder which cannot be used costs no runs.
func search[R any](
	sc *scenario.Scenario, options Options, find func() (*R, error), show func(*resultFolder, *R),
) (*R, error) {
	f, err := open(options, sc)
	if err != nil {
		return nil, err
	}
	defer f.Abort()
	result, err := find()
	if err != nil {
		return nil, err
	}
	writeSummary(f, result, tables.WriteJSON)
	show(f, result)
	return result, f.commit()
}
