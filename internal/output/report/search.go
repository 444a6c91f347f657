package report

import (
	"fmt"
	"strings"

	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/study/bottleneck"
	"github.com/ksim/ksim/internal/study/plan"
	"github.com/ksim/ksim/sim/scenario"
)

// ForBottleneck returns the page of a search for bottlenecks.
func ForBottleneck(sc *scenario.Scenario, r *bottleneck.Result) *Page {
	page := &Page{
		Title:    "What to change: " + r.Scenario,
		Subtitle: fmt.Sprintf("ksim bottleneck, by %s, seed %d", r.Metric, r.Seed),
		Answer:   summary.BottleneckAnswer(r),
		Facts:    []Fact{{"API, before any step", summary.APILoad(r.API)}},
		Warnings: r.Warnings,
		Scenario: string(sc.TOML()),
		Details:  []Table{headed("Every limit", summary.LimitRows(r.Metric, r.Limits), 0, 1)},
	}
	if len(r.Ladder) > 0 {
		rows := summary.LimitRows(r.Metric, r.Ladder)
		rows[0][0] = "Step"
		ladder := headed("The ladder", rows, 0, 1)
		ladder.Note = "Each step keeps those above it."
		for _, step := range r.Ladder {
			how := summary.SetFlags(step.Set) + " (" + strings.Join(summary.StepNotes(step), "; ") + ")"
			ladder.Remarks = append(ladder.Remarks, Fact{step.Name, how})
		}
		page.Results = []Table{ladder}
	}
	return page
}

// ForPlan returns the page of a plan.
func ForPlan(sc *scenario.Scenario, r *plan.Result) *Page {
	if r.Ranking != nil {
		return forRanking(sc, r)
	}
	return &Page{
		Title:    "How much is enough: " + r.Scenario,
		Subtitle: "ksim plan, over " + r.Key,
		Answer:   summary.PlanAnswer(r),
		Warnings: r.Warnings,
		Results:  []Table{headed("Values tried", summary.PlanRows(r), 0)},
		Scenario: string(sc.TOML()),
	}
}

func forRanking(sc *scenario.Scenario, r *plan.Result) *Page {
	// The rank and the keys' values are text.
	texts := []int{0, 1, len(r.Keys)}
	ranking := headed("Ranking", summary.RankingRows(r), texts...)
	ranking.Note = summary.RankingNote(r)
	ranking.cut("combinations")
	if r.Best != nil {
		ranking.Remarks = append(ranking.Remarks, Fact{"To run the best", summary.SetFlags(r.Best.Set)})
	}
	page := &Page{
		Title:        "The least " + r.Minimize + ": " + r.Scenario,
		Subtitle:     "ksim plan, over " + strings.Join(r.Keys, " and "),
		Answer:       summary.PlanAnswer(r),
		Warnings:     r.Warnings,
		Results:      []Table{ranking},
		Scenario:     string(sc.TOML()),
		ScenarioNote: "The scenario before any key is varied.",
	}
	if r.IsByGroup() {
		tried := headed("Combinations tried", summary.PlanRows(r), texts...)
		tried.cut("combinations")
		page.Details = []Table{tried}
	}
	return page
}
