package plots

import (
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/plan"
)

// ForPlan returns the goal's metrics at each value that was tried, or else the figures of a ranking.
func ForPlan(r *plan.Result) []Figure {
	if r.Ranking != nil {
		return forRanking(r)
	}
	page := chart.Page{
		Title:    "How much is enough: " + r.Scenario,
		Subtitle: "The goal is " + strings.Join(r.Want, " and ") + ". A point shows the first seed to miss it, or else the first.",
	}
	var metrics []string
	for _, m := range r.Runs[0].Metrics {
		if !catalog.Lookup(m.Name).IsText && !slices.Contains(metrics, m.Name) {
			metrics = append(metrics, m.Name)
			page.Rows = append(page.Rows, panelRow(170, goalPanel(r, m.Name)))
		}
	}
	if len(metrics) == 0 { // The goal is about texts alone.
		page.Rows = []chart.Row{panelRow(80, verdictPanel(r))}
	}
	return []Figure{{"plan", page}}
}

func goalPanel(r *plan.Result, metric string) chart.Panel {
	var values []float64
	panel := triedPanel(r, func(p *plan.Point) float64 {
		value, isNumber := p.Telling.Metrics.Get(metric).Number()
		if !isNumber {
			value = math.NaN()
		}
		values = append(values, value)
		return value
	})
	if slices.ContainsFunc(values, math.IsNaN) {
		panel.Marks = append(panel.Marks, chart.Caption("A point at the top edge is null."))
	}
	for _, want := range r.Want {
		words := strings.Fields(want)
		if at, err := strconv.ParseFloat(words[len(words)-1], 64); err == nil && words[0] == metric {
			label := "Goal: " + comparisons[words[1]] + " " + amount(metric, at)
			panel.Marks = slices.Insert(panel.Marks, 0, chart.Mark(chart.Rule{Label: label, At: at, Stroke: limitStroke}))
			values = append(values, at)
		}
	}
	panel.Y = metricAxis(metric, values, nil)
	return panel
}

var comparisons = map[string]string{
	"<": "below", "<=": "at most", ">": "above", ">=": "at least", "==": "exactly", "!=": "other than",
}

func verdictPanel(r *plan.Result) chart.Panel {
	panel := triedPanel(r, func(p *plan.Point) float64 {
		if p.Meets() {
			return 1.5
		}
		return 0.5
	})
	panel.Y = chart.Names("", []string{"Missed", "Met"})
	return panel
}

// triedPanel has a point for each value that was tried, and marks the answer. It lacks its vertical axis.
func triedPanel(r *plan.Result, height func(*plan.Point) float64) chart.Panel {
	var panel chart.Panel
	line := chart.Trials{Color: chart.Blue}
	var places []float64
	var texts []string
	for _, p := range r.Points {
		isAnswer := r.Found() && p.Values[0].Value == r.Value
		line.Points = append(line.Points, chart.Trial{X: p.Place, Y: height(p), Passed: p.Meets(), Chosen: isAnswer})
		places = append(places, p.Place)
		texts = append(texts, p.Texts[0])
		if isAnswer {
			panel.Events = answerFlag(p)
		}
	}
	panel.X = placesAxis(r.Key, places, texts)
	panel.Marks = append([]chart.Mark{line}, goalSymbols(chart.Blue)...)
	if !r.Found() {
		panel.Marks = append(panel.Marks, chart.Caption("No value that was tried meets it."))
	}
	return panel
}

func answerFlag(p *plan.Point) []chart.Event {
	return []chart.Event{{Label: "Answer: " + strings.Join(p.Texts, " with "), From: p.Place, To: p.Place}}
}

func goalSymbols(ink color.Color) []chart.Mark {
	return []chart.Mark{
		chart.Symbol{Label: "Meets the whole goal", Color: ink, Shape: chart.Disc},
		chart.Symbol{Label: "Misses it", Color: ink, Shape: chart.Cross},
	}
}
