package summary

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/compare"
)

// Overview is a table that has a row for a metric, and a column for each of several values.
type Overview struct {
	Title string
	// Columns heads all but the first column, which has the metrics' names.
	Columns []string
	Rows    [][]string
}

// Overviews lays side by side the means of three to eight variants. With a second key, it has instead
// a table for each variant, of the differences at each of that key's values.
func Overviews(r *compare.Result) []Overview {
	const mostColumns = 8
	var tables []Overview
	switch groups := len(r.At.Values); {
	case groups == 0 && len(r.Compared) >= 3 && len(r.Compared) <= mostColumns:
		tables = append(tables, means(r))
	case groups >= 2 && groups <= mostColumns:
		for contrasts := range slices.Chunk(r.Contrasts, groups) {
			tables = append(tables, differencesAt(r, contrasts))
		}
	}
	return slices.DeleteFunc(tables, func(o Overview) bool { return len(o.Rows) == 0 })
}

func means(r *compare.Result) Overview {
	o := Overview{Title: "Means", Columns: r.Compared}
	for _, first := range overviewRows(r, r.Contrasts) {
		cells := []string{Printable(first.Metric), format.Amount(first.Metric, first.BaselineMean)}
		o.Rows = append(o.Rows, append(cells, across(r.Contrasts, first.Metric, func(row compare.Row) string {
			return format.Amount(row.Metric, row.VariantMean)
		})...))
	}
	return o
}

func differencesAt(r *compare.Result, contrasts []compare.Contrast) Overview {
	o := Overview{Title: contrasts[0].Variant + " less " + contrasts[0].Baseline + ", at", Columns: r.At.Values}
	for _, first := range overviewRows(r, contrasts) {
		o.Rows = append(o.Rows, append([]string{Printable(first.Metric)}, across(contrasts, first.Metric, func(row compare.Row) string {
			if row.IsSlight() {
				return "under 1%"
			}
			return difference(row)
		})...))
	}
	return o
}

// across spells a metric's row in each contrast.
func across(contrasts []compare.Contrast, metric string, spell func(compare.Row) string) (cells []string) {
	for _, c := range contrasts {
		cell := "null"
		if row, exists := c.Row(metric); exists {
			cell = spell(row)
		}
		cells = append(cells, cell)
	}
	return cells
}

// overviewRows picks from the first contrast the metrics in which some variant clearly gains or loses,
// and the outcome of a packing experiment.
func overviewRows(r *compare.Result, contrasts []compare.Contrast) []compare.Row {
	rows := slices.DeleteFunc(slices.Clone(contrasts[0].Rows), func(first compare.Row) bool {
		if strings.HasPrefix(first.Metric, "workloads.") || isLowerBound(first.Metric) {
			return true
		}
		moves := slices.ContainsFunc(contrasts, func(c compare.Contrast) bool {
			row, _ := c.Row(first.Metric)
			return !row.IsSlight() && (isBetterOrWorse(row) || row.LessWork != "")
		})
		isOutcome := r.HasFill() && first.Metric == "gpu_allocated_pct"
		return !moves && !isOutcome
	})
	slices.SortStableFunc(rows, func(a, b compare.Row) int { return weight(a.Metric) - weight(b.Metric) })
	return rows
}
