package output

import (
	"context"

	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/report"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/sweep"
)

// Sweep calls finish to do the runs that a result folder lacks, and merges all that
// it then holds. Finished runs stay, whatever goes wrong.
func Sweep(
	ctx context.Context, s *sweep.Sweep, options Options, finish func(*sweep.Store) error,
) (*sweep.Result, error) {
	f, err := open(options, s.Base)
	if err != nil {
		return nil, err
	}
	defer f.Abort()

	store, err := s.Open(ctx, options.Dir)
	if err != nil {
		return nil, err
	}
	if err := finish(store); err != nil {
		return nil, err
	}
	result, err := store.Merge(ctx)
	if err != nil {
		return nil, err
	}
	writeSummary(f, result, tables.WriteSweepSummary)
	if !options.SummaryOnly {
		writeTable(f, "runs", result, tables.WriteSweepRuns)
	}
	f.report(report.ForSweep(result), plots.ForSweep(result), options)
	return result, f.commit()
}
