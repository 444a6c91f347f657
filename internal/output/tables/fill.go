package tables

import (
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/sim/record"
)

type fillRow struct {
	variant string
	record.FillPoint
}

// WriteFill writes a run's fill.csv.
func WriteFill(d Dest, r *record.Result) error {
	return writeTable(d, fillColumns(), fillRows("", r.Fill))
}

// WriteFills writes a comparison's fill.csv.
func WriteFills(d Dest, r *compare.Result) error {
	var rows []fillRow
	for i, curve := range r.Fills {
		rows = append(rows, fillRows(r.Values[i], curve)...)
	}
	return writeTable(d, fillColumns(), rows)
}

func fillRows(variant string, curve []record.FillPoint) []fillRow {
	rows := make([]fillRow, len(curve))
	for i, point := range curve {
		rows[i] = fillRow{variant, point}
	}
	return rows
}

func fillColumns() []column[fillRow] {
	return []column[fillRow]{
		text("variant", "The value of the varied key. Empty for a single run.",
			func(r fillRow) string { return r.variant }),
		number("demand_pct", "The GPU asked for so far, as a percentage of the capacity.",
			func(r fillRow) float64 { return r.DemandPct }),
		number("gpu_unallocated_pct", "The percentage that was unallocated then. "+
			"In a comparison it is the mean over the seeds.",
			func(r fillRow) float64 { return r.UnallocatedPct }),
	}
}
