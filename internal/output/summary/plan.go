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
		row := []string{p.Texts[0], seedsMet(p)}
		for _, m := range p.Telling.Metrics {
			row = append(row, format.Value(m.Name, m.Value))
		}
		rows = append(rows, row)
	}
	return rows
}

// seedsMet counts only the seeds that were run, which end with the first miss.
func seedsMet(p *plan.Point) string { return fmt.Sprintf("%d of %d", p.Met, p.Ran) }

// PlanAnswer gives the answer and how far to trust it, in paragraphs.
func PlanAnswer(r *plan.Result) []string {
	switch {
	case r.Unmet != nil:
		return append([]string{noneMeets(r)}, whyUnmet(r)...)
	case r.Ranking != nil:
		return rankingAnswer(r)
	}
	return []string{smallestAnswer(r)}
}

func noneMeets(r *plan.Result) string {
	if r.Ranking != nil {
		return fmt.Sprintf("None of the %s tried meets %s.", format.Plural(len(r.Points), pointNoun(r)), planGoal(r))
	}
	return fmt.Sprintf("None of the %s tried from %s to %s meets %s.",
		format.Plural(len(r.Points), "value"), r.Points[0].Texts[0], r.Points[len(r.Points)-1].Texts[0], planGoal(r))
}

func planGoal(r *plan.Result) string {
	return fmt.Sprintf("%s on %s", strings.Join(r.Want, " and "), format.Plural(r.Seeds, "seed"))
}

func smallestAnswer(r *plan.Result) string {
	first := slices.IndexFunc(r.Points, (*plan.Point).Meets)
	answer := fmt.Sprintf("%s = %s is the smallest value that meets %s.", r.Key, r.Points[first].Texts[0], planGoal(r))
	if first == 0 {
		answer += " It is the low end of the range, so a lower one may do too."
	}
	larger := r.Points[first:]
	miss := slices.IndexFunc(larger, func(p *plan.Point) bool { return !p.Meets() })
	if miss < 0 {
		return answer
	}
	want := larger[miss].Missed()[0]
	answer += fmt.Sprintf(" But the response is not monotonic: %s is larger, and misses %s.", larger[miss].Texts[0], r.Want[want])
	// A budget fails only above the answer. A condition that fails on both sides may come and go.
	if first > 0 && slices.Contains(r.Points[first-1].Missed(), want) {
		answer += " A smaller value that was not tried may meet it too."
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
		if r.Seeds > 1 && slices.ContainsFunc(r.Points, func(p *plan.Point) bool { return !p.Meets() }) {
			text += "A value is dropped at the first seed that misses the goal.\n"
		}
	}
	text += wrap("Files  ", dir)
	for _, paragraph := range PlanAnswer(r) {
		text += "\n" + wrap("", paragraph)
	}
	return text
}
