package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// ForRun returns the report of one run, less its figures.
func ForRun(sc *scenario.Scenario, r *record.Result, slowest *Slowest) *Page {
	words := summary.DescribeRun(sc, r)
	return &Page{
		Title:        r.Scenario,
		Subtitle:     "One run, " + words.Heading,
		Answer:       words.Answer,
		Warnings:     r.Warnings,
		Facts:        facts(words.Lines),
		Results:      availability(r),
		Details:      []Table{pending(r.Unstarted), slowest.table()},
		Map:          nodeMap(r),
		Scenario:     string(sc.TOML()),
		ScenarioNote: "Every default and override is filled in. Saved as a file, it repeats the run with ksim run.",
	}
}

func facts(lines []summary.Line) []Fact {
	var facts []Fact
	for _, line := range lines {
		facts = append(facts, Fact{line.Title, line.Text})
	}
	return facts
}

// pending adds up the groups that share a reason. They must come largest first.
func pending(groups []record.PodGroup) Table {
	const mostWorkloads = 3
	type reason struct {
		text      string
		pods      int
		workloads []string
	}
	var reasons []*reason
	byText := map[string]*reason{}
	for _, g := range groups {
		r := byText[g.Reason]
		if r == nil {
			r = &reason{text: cmp.Or(g.Reason, "Still on the way at the end")}
			byText[g.Reason] = r
			reasons = append(reasons, r)
		}
		r.pods += g.Pods
		r.workloads = append(r.workloads, g.Workload)
	}
	slices.SortStableFunc(reasons, func(a, b *reason) int { return b.pods - a.pods })

	t := Table{
		Title:   "Pending pods, by reason",
		Note:    "Every pod that never ran, whether it was still waiting at the end or was removed before.",
		Columns: []Column{{"Pods", true}, {"Reason", false}, {"Workloads", false}},
	}
	if len(reasons) == 0 {
		t.Note = "None: no pod was left waiting."
	}
	for _, r := range reasons {
		if more := len(r.workloads) - mostWorkloads; more > 0 {
			r.workloads = append(r.workloads[:mostWorkloads], fmt.Sprintf("and %d more", more))
		}
		t.Rows = append(t.Rows, []string{format.Count(float64(r.pods)), r.text, strings.Join(r.workloads, ", ")})
	}
	t.cut("pods")
	return t
}

// availability returns a table of the sets that had replicas down or missing, if there are any.
func availability(r *record.Result) []Table {
	rows := [][]string{{"Workload", "Kind", "Wanted", "Missing at the end", "Serving at worst", "Outage", "Recovery"}}
	for _, a := range summary.TroubledSets(r) {
		worst := "never served"
		if !math.IsNaN(a.MinPct) {
			worst = format.Percent(a.MinPct / 100)
		}
		recovery := "not by the end"
		if !math.IsNaN(a.RecoveryMaxSeconds) {
			recovery = format.Seconds(a.RecoveryMaxSeconds)
		}
		rows = append(rows, []string{
			summary.SetName(a), a.Kind, format.Count(float64(a.Wanted)), format.Count(float64(a.Missing)),
			worst, format.Seconds(a.OutageSeconds), recovery,
		})
	}
	if len(rows) == 1 {
		return nil
	}
	table := headed("Replicas that were down or missing", rows, 0, 1)
	table.cut("availability")
	return []Table{table}
}
