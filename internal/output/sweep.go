package output

import (
	"context"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/report"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/sweep"
)

// Sweep calls finish to do the runs that a result folder lacks, and merges all that
// it then holds. Finished runs stay, whatever goes wrong.
func Sweep(ctx context.Context, s *sweep.Sweep, options Options, finish func(*sweep.Store) error) (*sweep.Result, error) {
	f, err := open(options)
	if err != nil {
		return nil, err
	}
	defer f.Abort()

	if !options.SummaryOnly {
		// This goes first, so that a clash with the user's own file shows before the runs.
		if err := f.WriteFile("scenario.toml", s.Base.TOML()); err != nil {
			return nil, err
		}
	}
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
	write(f, "summary.json", result, tables.WriteSweepSummary)
	if !options.SummaryOnly {
		writeTable(f, "runs", result, tables.WriteSweepRuns)
	}
	f.report(sweepPage(result), plots.ForSweep(result), options)
	return result, f.commit()
}

func sweepPage(r *sweep.Result) *report.Page {
	const mostRows, mostMetrics = 200, 6
	rows := summary.SweepTable(r, mostMetrics)
	points := report.Table{Title: "Points", Note: "summary.json has every point and metric.", Rows: rows[1:min(len(rows), mostRows+1)]}
	if len(r.Points) > mostRows {
		points.Title = fmt.Sprintf("The first %d of %d points", mostRows, len(r.Points))
	}
	for i, name := range rows[0] {
		points.Columns = append(points.Columns, report.Column{Name: name, Numeric: i >= len(r.Varies)})
	}
	for _, note := range summary.SweepNotes(r) {
		points.Remarks = append(points.Remarks, report.Fact{Name: "Note", Value: note})
	}
	warnings := slices.Concat(r.Sweep.Warnings(), r.Warnings)
	for _, run := range r.Missing[:min(len(r.Missing), mostRows)] {
		warnings = append(warnings, r.Name(run)+" has no result")
	}
	return &report.Page{
		Title: "Sweep: " + r.Base.Name, Subtitle: summary.SweepSize(r), Answer: summary.SweepAnswer(r), Warnings: warnings,
		Results:  []report.Table{points},
		Scenario: string(r.Base.TOML()), ScenarioNote: "The scenario before any key is varied.",
	}
}
