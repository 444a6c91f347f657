package plots

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/plot/vg"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/internal/study/sweep"
)

// ForSweep returns a figure for each metric that a sweep shows.
func ForSweep(r *sweep.Result) []Figure {
	g := newGrid(r.Varies)
	var figures []Figure
	taken := map[string]int{}
	for _, metric := range r.Shown {
		page := g.page(r.Seeds, metric, func(point int) sweep.Estimate { return r.Points[point].Estimate(metric) })
		page.Title = catalog.Label(metric) + ": " + r.Base.Name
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

// gridKey is a key of a sweep.
type gridKey struct {
	experiment.Vary
	// stride is how far apart the points of neighbouring values are.
	stride int
	// places has the values as numbers. It is nil if they are not all numbers of one kind.
	places []float64
}

// grid says what each key of a sweep stands for in its figures.
type grid struct {
	// across is the horizontal axis. series has a line for each value, or a strip of a heat map if those are too many.
	across, series gridKey
	// rest has a panel for each combination of values.
	rest   []gridKey
	panels int
}

func newGrid(varies []experiment.Vary) grid {
	var keys []gridKey
	stride := 1
	for _, vary := range slices.Backward(varies) { // Among the points, the first key changes slowest.
		if len(vary.Values) > 1 {
			keys = slices.Insert(keys, 0, gridKey{vary, stride, numbersOf(vary.Values)})
		}
		stride *= len(vary.Values)
	}
	if len(keys) == 0 {
		keys = []gridKey{{Vary: varies[0]}}
	}
	// A key that has too many values for lines goes across, or else the first whose values are numbers.
	across := slices.IndexFunc(keys, func(k gridKey) bool { return len(k.Values) > len(workloadColors) })
	if across < 0 {
		across = max(0, slices.IndexFunc(keys, func(k gridKey) bool { return k.places != nil }))
	}
	g := grid{across: keys[across], series: gridKey{Vary: experiment.Vary{Values: []string{""}}}, panels: 1}
	if keys = slices.Delete(keys, across, across+1); len(keys) > 0 {
		g.series, g.rest = keys[0], keys[1:]
	}
	for _, k := range g.rest {
		g.panels *= len(k.Values)
	}
	return g
}

// numbersOf reads values that are all durations or all quantities, such as 30s,5m or 500m,2. Otherwise it returns nil.
func numbersOf(values []string) []float64 {
	const largest = 1e18
	var durations, quantities []float64
	for _, value := range values {
		value = strings.Trim(value, `"'`)
		if d, err := time.ParseDuration(value); err == nil {
			durations = append(durations, d.Seconds())
		}
		x, err := strconv.ParseFloat(value, 64)
		if err != nil && quantityText.MatchString(value) {
			var q resource.Quantity
			q, err = resource.ParseQuantity(value)
			x = q.AsApproximateFloat64()
		}
		if err == nil && math.Abs(x) < largest {
			quantities = append(quantities, x)
		}
	}
	for _, places := range [][]float64{quantities, durations} {
		if len(slices.Compact(slices.Sorted(slices.Values(places)))) == len(values) {
			return places
		}
	}
	return nil
}

var quantityText = regexp.MustCompile(`^[\d.]+([mk]|[KMGTP]i?)$`)

// panel returns the title of a panel, and its first point.
func (g grid) panel(n int) (title string, first int) {
	var settings []string
	for _, k := range slices.Backward(g.rest) {
		value := n % len(k.Values)
		n /= len(k.Values)
		first += value * k.stride
		settings = slices.Insert(settings, 0, k.Key+" = "+k.Values[value])
	}
	return strings.Join(settings, ", "), first
}

// table has the estimates of a panel, by the value of series and then of across.
type table struct {
	title string
	rows  [][]sweep.Estimate
}

func (g grid) page(seeds int, metric string, estimate func(point int) sweep.Estimate) chart.Page {
	const mostPanels = 8
	var tables []table
	var means, bounds []float64
	for n := range min(g.panels, mostPanels) {
		title, first := g.panel(n)
		t := table{title, make([][]sweep.Estimate, len(g.series.Values))}
		for i := range t.rows {
			for j := range g.across.Values {
				e := estimate(first + i*g.series.stride + j*g.across.stride)
				t.rows[i] = append(t.rows[i], e)
				means = append(means, e.Mean)
				bounds = append(bounds, e.Low, e.High)
			}
		}
		tables = append(tables, t)
	}

	page := chart.Page{Subtitle: fmt.Sprintf("Means of %d seeds, with 95%% intervals.", seeds)}
	isMap := len(g.series.Values) > len(workloadColors)
	switch {
	case seeds == 1:
		page.Subtitle = "One seed gives no intervals."
	case isMap:
		page.Subtitle = fmt.Sprintf("Means of %d seeds.", seeds)
	}
	if g.panels > mostPanels {
		page.Subtitle += fmt.Sprintf(" The first %d of %d panels.", mostPanels, g.panels)
	}
	// The panels share a scale, so that they can be compared.
	for _, t := range tables {
		if isMap {
			page.Rows = append(page.Rows, g.mapRow(t, metric, means))
		} else {
			page.Rows = append(page.Rows, g.linesRow(t, metricAxis(metric, means, bounds)))
		}
	}
	return page
}

const noValue = "No value: a run is null or missing"

func (t table) lacksValues() bool {
	return slices.ContainsFunc(slices.Concat(t.rows...), func(e sweep.Estimate) bool { return math.IsNaN(e.Mean) })
}

func (g grid) linesRow(t table, y chart.Axis) chart.Row {
	panel := chart.Panel{Title: t.title, X: chart.Names(g.across.Key, g.across.Values), Y: y}
	if g.across.places != nil {
		panel.X = placesAxis(g.across.Key, g.across.places, g.across.Values)
	}
	if len(t.rows) > 1 {
		panel.Marks = append(panel.Marks, chart.Caption(g.series.Key+":"))
	}
	for i, row := range t.rows {
		symbol := chart.Symbol{Label: g.series.Values[i], Color: workloadColors[i], Shape: chart.Shape(i)}
		line := chart.Dots{Symbol: symbol, Width: 1.2}
		places := g.across.places
		if places == nil {
			// Nothing lies between two names, so the line only guides the eye, and the intervals can stand side by side.
			const apart = 0.1
			line.Width = 0.4
			for j := range row {
				places = append(places, float64(j)+0.5+apart*(float64(i)-float64(len(t.rows)-1)/2))
			}
		}
		for _, j := range risingOrder(places) {
			line.Dots = append(line.Dots, chart.Dot{X: places[j], Y: row[j].Mean, Low: row[j].Low, High: row[j].High})
		}
		panel.Marks = append(panel.Marks, line)
	}
	if t.lacksValues() {
		panel.Marks = append(panel.Marks, chart.Symbol{Label: noValue, Color: chart.Ink, Shape: chart.Cross})
	}
	return panelRow(190, panel)
}

func (g grid) mapRow(t table, metric string, means []float64) chart.Row {
	key := metricAxis(metric, means, nil)
	heat := chart.LabelledHeat{Heat: chart.Heat{Edges: []float64{0}}}
	for j := range g.across.Values {
		heat.Edges = append(heat.Edges, float64(j+1))
	}
	for i, row := range t.rows {
		strip := chart.Strip{Name: g.series.Values[i]}
		var texts []string
		for _, e := range row {
			strip.Shares = append(strip.Shares, key.Along(e.Mean))
			texts = append(texts, amount(metric, e.Mean))
		}
		heat.Strips = append(heat.Strips, strip)
		heat.Texts = append(heat.Texts, texts)
	}
	height := vg.Length(min(40+24*len(t.rows), 320))
	panel := chart.Panel{
		Title: t.title, X: chart.Names(g.across.Key, g.across.Values), Y: heat.Axis(g.series.Key, height),
		Marks: []chart.Mark{heat}, ColorKey: &key,
	}
	if t.lacksValues() {
		panel.Marks = append(panel.Marks, chart.Caption("A white cell has no value: a run is null or missing."))
	}
	return panelRow(height, panel)
}
