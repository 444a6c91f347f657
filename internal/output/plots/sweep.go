package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/internal/study/sweep"
)

// ForSweep returns a figure for each metric that a sweep shows: a line if one key
// has several values, and heat maps if more do.
func ForSweep(r *sweep.Result) []Figure {
	var keys []int
	for i, vary := range r.Varies {
		if len(vary.Values) > 1 {
			keys = append(keys, i)
		}
	}
	var figures []Figure
	taken := map[string]int{}
	for _, metric := range r.Shown {
		var page chart.Page
		switch len(keys) {
		case 0:
			page = sweepLine(r, r.Varies[0], metric)
		case 1:
			page = sweepLine(r, r.Varies[keys[0]], metric)
		default:
			page = sweepMaps(r, keys, metric)
		}
		page.Title = metric + ": " + r.Base.Name
		// Two metrics may give one file name, or names that differ only in case.
		name := folder.SafeName(metric)
		folded := strings.ToLower(name)
		taken[folded]++
		if taken[folded] > 1 {
			name = fmt.Sprint(name, "~", taken[folded])
		}
		figures = append(figures, Figure{Name: name, page: page})
	}
	return figures
}

func sweepLine(r *sweep.Result, vary experiment.Vary, metric string) chart.Page {
	page := chart.Page{Subtitle: fmt.Sprintf("Means of %d seeds, with 95%% intervals.", r.Seeds)}
	if r.Seeds == 1 {
		page.Subtitle = "One seed gives no intervals."
	}
	places, scale := placeValues(vary.Values)
	order := make([]int, len(places))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })

	var dots chart.Dots
	var names []string
	var tops, depths []float64
	for _, i := range order {
		e := r.Points[i].Estimate(metric)
		dots = append(dots, chart.Dot{X: places[i], Y: e.Mean, Low: e.Low, High: e.High})
		names = append(names, vary.Values[i])
		tops = append(tops, e.Mean, e.High)
		depths = append(depths, -e.Low)
	}
	if slices.ContainsFunc(dots, func(d chart.Dot) bool { return math.IsNaN(d.Y) }) {
		page.Subtitle += " A cross has no value: a run is null or missing."
	}
	y := chart.Linear(metric, peak(tops)*headroom)
	if peak(depths) > 0 {
		y = chart.Between(metric, -peak(depths)*headroom, peak(tops)*headroom)
	}
	slices.Sort(places)
	first, last := places[0], places[len(places)-1]
	pad := cmp.Or((last-first)/12, 1)
	x := chart.Places(vary.Key+scale, first-pad, last+pad, places, names)
	page.Rows = []chart.Row{panelRow(190, chart.Panel{X: x, Y: y, Marks: []chart.Mark{dots}})}
	return page
}

// placeValues puts numbers to scale, and anything else at even steps.
func placeValues(values []string) (places []float64, scale string) {
	const wideRatio, largest = 16, 1e15
	var steps []float64
	for i, value := range values {
		steps = append(steps, float64(i))
		if x, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(x) < largest {
			places = append(places, x)
		}
	}
	if len(places) < len(values) {
		return steps, " (in the order given)"
	}
	if low := slices.Min(places); low <= 0 || slices.Max(places) < wideRatio*low {
		return places, ""
	}
	for i, x := range places {
		places[i] = math.Log(x)
	}
	return places, " (log scale)"
}

// sweepMaps has the first key down and the second across, and a map for each combination of the rest.
func sweepMaps(r *sweep.Result, keys []int, metric string) chart.Page {
	const mostMaps = 8
	down, across := r.Varies[keys[0]], r.Varies[keys[1]]
	maps := len(r.Points) / len(down.Values) / len(across.Values)
	page := chart.Page{Subtitle: fmt.Sprintf("Means of %d seeds.", r.Seeds)}
	if r.Seeds == 1 {
		page.Subtitle = "One seed."
	}
	if slices.ContainsFunc(r.Points, func(p sweep.Point) bool { return math.IsNaN(p.Estimate(metric).Mean) }) {
		page.Subtitle += " A white cell has no value: a run is null or missing."
	}
	if maps > mostMaps {
		page.Subtitle += fmt.Sprintf(" The first %d of %d maps.", mostMaps, maps)
	}
	low, high := colorRange(r, metric)
	edges := []float64{0}
	var middles []float64
	for i := range across.Values {
		edges = append(edges, float64(i+1))
		middles = append(middles, float64(i)+0.5)
	}
	x := chart.Places(across.Key, 0, float64(len(middles)), middles, across.Values)
	height := vg.Length(min(max(40+24*len(down.Values), 130), 320))
	for m := range min(maps, mostMaps) {
		heat := chart.LabelledHeat{Heat: chart.Heat{Edges: edges}}
		for i, name := range down.Values {
			strip := chart.Strip{Name: name}
			var texts []string
			for j := range across.Values {
				// Among the points, the first key changes slowest.
				point := r.Points[(i*len(across.Values)+j)*maps+m]
				mean := point.Estimate(metric).Mean
				text := "none"
				if finite(mean) {
					text = format.Amount(metric, mean)
				}
				strip.Shares = append(strip.Shares, (mean-low)/(high-low))
				texts = append(texts, text)
			}
			heat.Strips = append(heat.Strips, strip)
			heat.Texts = append(heat.Texts, texts)
		}
		var rest []string
		for _, key := range keys[2:] {
			rest = append(rest, r.Variants[m].Settings[key])
		}
		bar := chart.ColorBar("")
		bar.Y = chart.Between("", low, high)
		bar.Weight = 0.15
		panel := chart.Panel{
			Title: strings.Join(rest, " "), X: x, Y: heat.Axis(down.Key, height), Marks: []chart.Mark{heat},
		}
		page.Rows = append(page.Rows, panelRow(height, panel, bar))
	}
	return page
}

// colorRange spans the means. It spans at least a tenth of the highest, so that a small difference looks small.
func colorRange(r *sweep.Result, metric string) (low, high float64) {
	lowest, highest := r.Extremes(metric)
	if len(lowest) == 0 {
		return 0, 1
	}
	low = r.Points[lowest[0]].Estimate(metric).Mean
	high = r.Points[highest[0]].Estimate(metric).Mean
	if high <= 0 {
		return low, 1
	}
	return min(low, 0.9*high), high
}
