package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/study/plan"
)

// forRanking returns the figures of a plan that minimizes a metric: its ranking, and the search of its range.
func forRanking(r *plan.Result) []Figure {
	figures := []Figure{{"plan", rankingBars(r)}}
	if r.HasRange {
		figures = append(figures, Figure{"search", searchedRange(r)})
	}
	return titled(figures, r.Scenario)
}

func seedsCaption(r *plan.Result) string {
	if r.Seeds == 1 {
		return "One seed."
	}
	return fmt.Sprintf("Means of %d seeds.", r.Seeds)
}

func rankingBars(r *plan.Result) chart.Page {
	const mostBars = 16
	page := chart.Page{
		Title:    catalog.Label(r.Minimize) + ", from the least",
		Subtitle: "The goal is " + strings.Join(r.Want, " and ") + ". " + seedsCaption(r),
	}
	candidates := slices.Concat(r.Ranked(), r.Unranked)
	if len(candidates) > mostBars {
		page.Subtitle += fmt.Sprintf(" The first %d of %d.", mostBars, len(candidates))
		candidates = candidates[:mostBars]
	}
	var bars []chart.Bar
	for _, p := range candidates {
		bar := chart.Bar{
			Name: strings.Join(p.Texts, " with "),
			Text: summary.PlanMean(r.Minimize, p.Mean),
			Fill: chart.Fill{Color: chart.Sky},
		}
		if catalog.UnitOf(r.Minimize) != catalog.Plain {
			bar.Text = valueText(r.Minimize, p.Mean)
		}
		switch {
		case !p.Meets():
			// It gets no bar, since a short one would look like the best.
			bar.Text = "misses the goal"
		case p.Rank == 1:
			bar.Text += " (best)"
			bar.Fill.Color = chart.Blue
		}
		if p.Rank > 0 {
			bar.Value, _ = p.Mean.Number()
		}
		bars = append(bars, bar)
	}
	row := barRow("", r.Minimize, catalog.Label(r.Minimize), bars)
	row.Panels[0].Marks = append(row.Panels[0].Marks, chart.Caption("Values of "+strings.Join(r.Keys, " with ")))
	page.Rows = []chart.Row{row}
	return page
}

// searchedRange draws the metric over the range, with a line for each of the leading values of the second key.
func searchedRange(r *plan.Result) chart.Page {
	colors := workloadColors
	page := chart.Page{
		Title:    "What the search tried",
		Subtitle: seedsCaption(r) + " A null is left out.",
	}
	leaders := r.Points[:1]
	if r.IsByGroup() {
		leaders = slices.Concat(r.Ranked(), r.Unranked)
	}
	if len(leaders) > len(colors) {
		page.Subtitle += fmt.Sprintf(" The best %d of %d lines.", len(colors), len(leaders))
		leaders = leaders[:len(colors)]
	}
	var marks []chart.Mark
	var places, means []float64
	for i, leader := range leaders {
		line := chart.Trials{Color: colors[i]}
		if r.IsByGroup() {
			line.Label = r.Keys[1] + " = " + leader.Texts[1]
		}
		for _, p := range r.Points {
			if p.Group != leader.Group {
				continue
			}
			places = append(places, p.Place)
			if mean, isNumber := p.Mean.Number(); isNumber {
				line.Points = append(line.Points, chart.Trial{X: p.Place, Y: mean, Passed: p.Meets(), Chosen: p == r.Best})
				means = append(means, mean)
			}
		}
		marks = append(marks, line)
	}
	label := r.Key
	if r.Unit != "" {
		label += " (" + r.Unit + ")"
	}
	low, high := slices.Min(places), slices.Max(places)
	pad := cmp.Or((high-low)/25, 1)
	panel := chart.Panel{
		X:     chart.Between(label, low-pad, high+pad),
		Y:     metricAxis(r.Minimize, means, nil),
		Marks: append(marks, goalSymbols(chart.Ink)...),
	}
	if low > 0 && spansDecades(places) {
		panel.X = chart.Log(label, low, high*logHeadroom)
	}
	if r.Best != nil {
		panel.Events = answerFlag(r.Best)
	}
	page.Rows = []chart.Row{panelRow(210, panel)}
	return page
}
