package main

import (
	"fmt"

	"github.com/ksim/ksim/internal/output/plots/chart"
)

func (r result) page(versions string) chart.Page {
	page := chart.Page{
		Title:    r.title,
		Subtitle: fmt.Sprintf("%d %s on %d nodes. %s.", r.size, r.unit, nodes, versions),
	}
	for _, c := range r.comparisons {
		page.Rows = append(page.Rows, chart.Row{Height: 170, Panels: []chart.Panel{c.panel()}})
	}
	return page
}

func (c comparison) panel() chart.Panel {
	end := 1.02 * max(c.real.last(), c.simulated.last())
	return chart.Panel{
		Title: fmt.Sprintf("The simulated rate of %s differs by %+.1f%%", c.count, 100*c.difference()),
		X:     chart.Time("Time since the first of the "+string(c.since), end),
		Y:     chart.Count(string(c.count), float64(len(c.real))),
		Marks: []chart.Mark{
			c.real.steps("Real", end, chart.Stroke{Color: chart.Orange, Width: 3}),
			c.simulated.steps("Simulated", end, chart.Stroke{Color: chart.Blue, Width: 1}),
		},
	}
}

// steps draws the count from time 0 until end.
func (c curve) steps(side string, end float64, stroke chart.Stroke) chart.Steps {
	s := chart.Steps{Label: fmt.Sprintf("%s, %.2f a second", side, c.rate()), Stroke: stroke, Edges: []float64{0}}
	for i, at := range c {
		s.Values = append(s.Values, float64(i))
		s.Edges = append(s.Edges, at)
	}
	s.Values = append(s.Values, float64(len(c)))
	s.Edges = append(s.Edges, end)
	return s
}
