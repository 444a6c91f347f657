package summary

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/plan"
	"github.com/ksim/ksim/sim/record"
)

// RankingRows tabulates the candidates of a plan that minimizes a metric, best first, under a header.
func RankingRows(r *plan.Result) [][]string {
	return pointRows(r, slices.Concat(r.Ranked(), r.Unranked))
}

// RankingNote says what RankingRows holds.
func RankingNote(r *plan.Result) string {
	var note string
	if r.IsByGroup() {
		note = fmt.Sprintf("The best %s for each value of %s. ", r.Keys[0], r.Keys[1])
	}
	if r.Seeds > 1 {
		note += r.Minimize + " is a mean. The seeds end at the first to miss the goal, " +
			"and any other metric is from that one, or else the first."
	}
	return strings.TrimSpace(note)
}

// PlanMean spells the minimized metric's mean, with enough digits to tell close rivals apart.
func PlanMean(metric string, mean record.Value) string {
	x, isNumber := mean.Number()
	if !isNumber || catalog.UnitOf(metric) == catalog.Bytes || x >= 1e4 {
		return format.Value(metric, mean)
	}
	return format.Digits(x, 4)
}

func pointRows(r *plan.Result, points []*plan.Point) [][]string {
	header := slices.Concat([]string{"Rank"}, r.Keys, []string{r.Minimize, "Seeds met"})
	var others []string
	for _, m := range r.Runs[0].Metrics {
		if m.Name != r.Minimize {
			others = append(others, m.Name)
		}
	}
	rows := [][]string{append(header, others...)}
	for _, p := range points {
		row := append([]string{rankText(p)}, p.Texts...)
		row = append(row, PlanMean(r.Minimize, p.Mean), seedsMet(p))
		for _, name := range others {
			row = append(row, format.Value(name, p.Telling.Metrics.Get(name)))
		}
		rows = append(rows, row)
	}
	return rows
}

func rankText(p *plan.Point) string {
	switch {
	case p.Rank > 0:
		return strconv.Itoa(p.Rank)
	case p.Meets():
		return "met"
	}
	return "missed"
}

// rankingTable is the top of the ranking, and the flags that give the best.
func rankingTable(r *plan.Result) string {
	const mostShown = 12
	rows := RankingRows(r)
	text := columns(rows[:min(len(rows), 1+mostShown)])
	if more := len(rows) - 1 - mostShown; more > 0 {
		text += fmt.Sprintf("and %s more, in summary.json\n", format.Count(float64(more)))
	}
	if note := RankingNote(r); note != "" {
		text += "\n" + wrap("", note)
	}
	text += "\n"
	if r.Best != nil {
		// This line is for copying, so it is never wrapped.
		text += "Best   " + Printable(SetFlags(r.Best.Set)) + "\n"
	}
	return text
}
