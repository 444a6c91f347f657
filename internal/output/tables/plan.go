package tables

import (
	"math"

	"github.com/ksim/ksim/internal/study/plan"
	"github.com/ksim/ksim/sim/record"
)

const combinationsDoc = "A row for each combination that a [plan](../guides/sizing.md#the-cheapest-way) tried, if it minimizes a metric.\n" +
	"There is a KEY column for each varied key."

// WriteCombinations writes the combinations.csv of a plan that has a ranking.
func WriteCombinations(d Dest, r *plan.Result) error {
	return writeTable(d, combinationColumns(r.Keys), r.Points)
}

func combinationColumns(keys []string) []column[*plan.Point] {
	type row = *plan.Point
	var columns []column[row]
	for i, key := range keys {
		columns = append(columns, text(key, "The key's value, as it is typed.", func(p row) string { return p.Texts[i] }))
	}
	return append(columns,
		boolean("met", "Whether it meets the goal on every seed.", row.Meets),
		integer("seeds_met", "The seeds on which it does, before the first on which it does not.", func(p row) int64 { return int64(p.Met) }),
		number("rank", "Its place among the best and the runners-up, from 1. Empty for the rest.", func(p row) float64 {
			if p.Rank == 0 {
				return math.NaN()
			}
			return float64(p.Rank)
		}),
		number("mean", "The minimized metric's mean over the seeds that were run. Empty if it is null on any.",
			func(p row) float64 { return cellOf(p.Mean) }),
		number("lowest", "Its lowest value on a seed.", func(p row) float64 { return cellOf(p.Lowest) }),
		number("highest", "Its highest.", func(p row) float64 { return cellOf(p.Highest) }),
	)
}

// cellOf returns a value's number, or NaN for an empty cell.
func cellOf(v record.Value) float64 {
	if x, isNumber := v.Number(); isNumber {
		return x
	}
	return math.NaN()
}
