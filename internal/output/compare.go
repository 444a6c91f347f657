package output

import (
	"context"
	"errors"

	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/report"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/internal/study/experiment"
)

// Compare runs an experiment into a result folder, which changes only if all goes
// well. It calls seedDone after each round. The gated metrics are those that must not get worse.
func Compare(
	ctx context.Context, e *experiment.Experiment, gated []string, options Options, seedDone func(),
) (*compare.Result, error) {
	f, err := open(options, e.Scenarios()...)
	if err != nil {
		return nil, err
	}
	defer f.Abort()

	var streams streams
	writeRuns := func(*experiment.Round) error { return nil }
	if !options.SummaryOnly {
		writeRuns = stream(f, &streams, "runs", func(d tables.Dest) *tables.Runs { return tables.NewRuns(d, e) })
	}
	tally := compare.NewTally(e)
	var pool plots.Pool
	if streams.err == nil {
		err = e.Run(ctx, func(round experiment.Round) error {
			tally.Add(round)
			pool.Add(round)
			seedDone()
			return writeRuns(&round)
		})
	}
	if err := errors.Join(err, streams.close()); err != nil {
		return nil, err
	}

	result := tally.Result(gated...)
	writeSummary(f, result, tables.WriteComparisonSummary)
	if !options.SummaryOnly {
		writeTable(f, "comparison", result, tables.WriteComparison)
		if result.HasFill() {
			writeTable(f, "fill", result, tables.WriteFills)
		}
		f.report(report.ForComparison(e, result), plots.ForComparison(result, &pool), options)
	}
	return result, f.commit()
}
