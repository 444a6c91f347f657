package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/plan"
)

// PlanRows tabulates the values that a plan tried, under a header.
func PlanRows(r *plan.Result) [][]string {
	if r.Ranking != nil {
		return pointRows(r, r.Points)
	}
	rows := [][]string{{r.Key, "Seeds that meet it"}}
	for _, m := range r.Runs[0].Metrics {
		rows[0] = append(rows[0], m.Name)
	}
	for _, p := range r.Points {
		row := []string{p.Texts[0], fmt.Sprintf("%d of %d", p.Met, r.Seeds)}
		for _, m := range p.Telling.Metrics {
			row = append(row, format.Value(m.Name, m.Value))
		}
		rows = append(rows, row)
	}
	return rows
}

// PlanAnswer gives the answer and how far to trust it, in paragraphs.
func PlanAnswer(r *plan.Result) []string {
	if r.Ranking != nil {
		return rankingAnswer(r)
	}
	return []string{smallestAnswer(r)}
}

func planGoal(r *plan.Result) string {
	return fmt.Sprintf("%s on %s", strings.Join(r.Want, " and "), format.Plural(r.Seeds, "seed"))
}

func smallestAnswer(r *plan.Result) string {
	goal := planGoal(r)
	first := slices.IndexFunc(r.Points, (*plan.Point).Meets)
	if first < 0 {
		return fmt.Sprintf("None of the %s tried from %s to %s meets %s. "+
			"Widen the range, or run ksim bottleneck to see whether another limit is in the way.",
			format.Plural(len(r.Points), "value"), r.Points[0].Texts[0], r.Points[len(r.Points)-1].Texts[0], goal)
	}
	answer := fmt.Sprintf("%s = %s is the smallest value that meets %s.", r.Key, r.Points[first].Texts[0], goal)
	if first == 0 {
		answer += " It is the low end of the range, so a lower one may do too."
	}
	larger := r.Points[first:]
	if miss := slices.IndexFunc(larger, func(p *plan.Point) bool { return !p.Meets() }); miss >= 0 {
		answer += fmt.Sprintf(" But the response is not monotonic: %s is larger, and misses it. "+
			"A smaller value that was not tried may meet it too.", larger[miss].Texts[0])
	}
	return answer
}

// Plan describes a plan whose files are in dir.
func Plan(r *plan.Result, dir string) string {
	var text string
	if r.Ranking != nil {
		text = rankingTable(r)
	} else {
		text = columns(PlanRows(r)) + "\n"
	}
	text += wrap("Files  ", dir)
	for _, paragraph := range PlanAnswer(r) {
		text += "\n" + wrap("", paragraph)
	}
	return text
}
