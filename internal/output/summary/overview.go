package summary

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/study/compare"
)

// Overview lays the means of three to eight variants side by side, a row for each metric in
// which one is clearly better or worse, and for the outcome of a packing experiment. Other comparisons have no rows.
func Overview(r *compare.Result) (rows [][]string) {
	const mostVariants = 8
	if len(r.Values) < 3 || len(r.Values) > mostVariants {
		return nil
	}
	for _, first := range r.Contrasts[0].Rows {
		cells, shown := []string{Printable(first.Metric), Amount(first.Metric, first.BaselineMean)}, r.HasFill() && first.Metric == "gpu_allocated_pct"
		for _, c := range r.Contrasts {
			cell := "null"
			if i := slices.IndexFunc(c.Rows, func(row compare.Row) bool { return row.Metric == first.Metric }); i >= 0 {
				cell, shown = Amount(first.Metric, c.Rows[i].VariantMean), shown || c.Rows[i].Verdict == compare.Better || c.Rows[i].Verdict == compare.Worse
			}
			cells = append(cells, cell)
		}
		if shown && !strings.HasPrefix(first.Metric, "workloads.") {
			rows = append(rows, cells)
		}
	}
	return rows
}

func overview(r *compare.Result) string {
	rows := Overview(r)
	if len(rows) == 0 {
		return ""
	}
	return "\n" + columns(slices.Insert(rows, 0, append([]string{"Means"}, r.Values...)))
}
