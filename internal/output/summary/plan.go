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
	rows := [][]string{{r.Key, "Seeds that meet it"}}
	for _, m := range r.Runs[0].Metrics {
		rows[0] = append(rows[0], m.Name)
	}
	for _, p := range r.Points {
		row := []string{p.Text, fmt.Sprintf("%d of %d", p.Met, r.Seeds)}
		for _, m := range p.Telling.Metrics {
			row = append(row, format.Value(m.Name, m.Value))
		}
		rows = append(rows, row)
	}
	return rows
}

// PlanAnswer gives the value, and how far to trust it.
func PlanAnswer(r *plan.Result) string {
	goal := fmt.Sprintf("%s on %s", strings.Join(r.Want, " and "), format.Plural(r.Seeds, "seed"))
	first := slices.IndexFunc(r.Points, func(p plan.Point) bool { return p.Met == r.Seeds })
	if first < 0 {
		return fmt.Sprintf("None of the %s tried from %s to %s meets %s. "+
			"Widen the range, or run ksim bottleneck to see whether another limit is in the way.",
			format.Plural(len(r.Points), "value"), r.Points[0].Text, r.Points[len(r.Points)-1].Text, goal)
	}
	answer := fmt.Sprintf("%s = %s is the smallest value that meets %s.", r.Key, r.Points[first].Text, goal)
	if first == 0 {
		answer += " It is the low end of the range, so a lower one may do too."
	}
	larger := r.Points[first:]
	if miss := slices.IndexFunc(larger, func(p plan.Point) bool { return p.Met < r.Seeds }); miss >= 0 {
		answer += fmt.Sprintf(" But the response is not monotonic: %s is larger, and misses it. "+
			"A smaller value that was not tried may meet it too.", larger[miss].Text)
	}
	return answer
}

// Plan describes a plan whose files are in dir.
func Plan(r *plan.Result, dir string) string {
	return columns(PlanRows(r)) + "\n" + wrap("Files  ", dir) + "\n" + wrap("", PlanAnswer(r))
}
