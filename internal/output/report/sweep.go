package report

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/study/sweep"
)

// ForSweep returns the report of a sweep, less its figures.
func ForSweep(r *sweep.Result) *Page {
	const mostPoints, mostMetrics = 200, 6
	rows := summary.SweepTable(r, mostMetrics)
	points := Table{
		Title: "Points",
		Note:  "summary.json has every point and metric.",
		Rows:  rows[1:min(len(rows), mostPoints+1)],
	}
	if len(r.Points) > mostPoints {
		points.Title = fmt.Sprintf("The first %d of %d points", mostPoints, len(r.Points))
	}
	for i, name := range rows[0] {
		points.Columns = append(points.Columns, Column{Name: name, Numeric: i >= len(r.Varies)})
	}
	for _, note := range summary.SweepNotes(r) {
		points.Remarks = append(points.Remarks, Fact{Name: "Note", Value: note})
	}
	page := &Page{
		Title:        "Sweep: " + r.Base.Name,
		Subtitle:     summary.SweepSize(r),
		Answer:       summary.SweepAnswer(r),
		Warnings:     slices.Clone(r.Warnings),
		Results:      []Table{points},
		Scenario:     string(r.Base.TOML()),
		ScenarioNote: "The scenario before any key is varied.",
	}
	for _, run := range r.Missing[:min(len(r.Missing), mostPoints)] {
		page.Warnings = append(page.Warnings, r.Name(run)+" has no result")
	}
	return page
}
