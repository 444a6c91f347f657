package summary

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/compare"
)

// Overview lays the means of three to eight variants side by side. Other comparisons have no rows.
// A metric has a row if some variant is clearly better or worse in it, or if it is the outcome of a
// packing experiment.
func Overview(r *compare.Result) [][]string {
	const mostVariants = 8
	if len(r.Values) < 3 || len(r.Values) > mostVariants {
		return nil
	}
	var rows [][]string
	for _, first := range r.Contrasts[0].Rows {
		metric := first.Metric
		if strings.HasPrefix(metric, "workloads.") || isLowerBound(metric) {
			continue
		}
		cells := []string{Printable(metric), format.Amount(metric, first.BaselineMean)}
		shown := r.HasFill() && metric == "gpu_allocated_pct"
		for _, c := range r.Contrasts {
			cell := "null"
			if i := slices.IndexFunc(c.Rows, func(row compare.Row) bool { return row.Metric == metric }); i >= 0 {
				cell = format.Amount(metric, c.Rows[i].VariantMean)
				shown = shown || isBetterOrWorse(c.Rows[i])
			}
			cells = append(cells, cell)
		}
		if shown && isBill(metric) {
			rows = slices.Insert(rows, 0, cells)
		} else if shown {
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
