package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// resolution is the size below which detail is not worth drawing.
const resolution = vg.Length(0.15)

// Steps is a line that holds Values[i] from Edges[i] to Edges[i+1]. NaN leaves a
// gap. So does a value above the axis, which a flat top would understate.
type Steps struct {
	Label         string
	Stroke        Stroke
	Edges, Values []float64
}

func (s Steps) key() key { return strokeKey(s.Label, s.Stroke) }

func (s Steps) draw(f frame) {
	hidden := func(v float64) bool { return math.IsNaN(v) || v > f.y.max*(1+1e-9) }
	for start := 0; start < len(s.Values); {
		end := len(s.Values)
		if n := slices.IndexFunc(s.Values[start:], hidden); n >= 0 {
			end = start + n
		}
		if end > start {
			points := f.stairs(s.Edges[start:], s.Values[start:end])
			// Next to a value above the axis, the line runs up to the top edge.
			if start > 0 && s.Values[start-1] > f.y.max {
				points = slices.Insert(points, 0, f.at(s.Edges[start], f.y.max))
			}
			if end < len(s.Values) && s.Values[end] > f.y.max {
				points = append(points, f.at(s.Edges[end], f.y.max))
			}
			f.StrokeLines(s.Stroke, points)
		}
		start = end + 1
	}
}

// stairs returns the corners of a line of steps, less the steps too low to see.
func (f frame) stairs(edges, values []float64) []vg.Point {
	points := []vg.Point{f.at(edges[0], values[0])}
	level := points[0].Y
	for i, v := range values {
		p := f.at(edges[i], v)
		if max(p.Y-level, level-p.Y) > resolution {
			points = append(points, vg.Point{X: p.X, Y: level}, p)
			level = p.Y
		}
	}
	return append(points, vg.Point{X: f.at(edges[len(values)], 0).X, Y: level})
}

// Line joins points that lie within the panel.
type Line struct {
	Label  string
	Stroke Stroke
	X, Y   []float64
}

func (l Line) key() key { return strokeKey(l.Label, l.Stroke) }

func (l Line) draw(f frame) {
	points := make([]vg.Point, len(l.X))
	for i := range points {
		points[i] = f.at(l.X[i], l.Y[i])
	}
	f.StrokeLines(l.Stroke, points)
}

// Area fills the space between two lines of steps, which have no gaps.
type Area struct {
	Label            string
	Fill             Fill
	Edges, Low, High []float64
}

func (a Area) key() key { return a.Fill.key(a.Label) }

func (a Area) draw(f frame) {
	floor := f.stairs(a.Edges, a.Low)
	slices.Reverse(floor)
	a.Fill.paint(f.Canvas, append(f.stairs(a.Edges, a.High), floor...))
}

// Rule is a line across the panel at one value of y, or of x if it is Upright.
// Beyond the axis, it appears in the legend alone.
type Rule struct {
	Label   string
	Stroke  Stroke
	At      float64
	Upright bool
}

func (r Rule) key() key { return strokeKey(r.Label, r.Stroke) }

func (r Rule) draw(f frame) {
	switch {
	case r.Upright && f.x.holds(r.At):
		f.StrokeLines(r.Stroke, []vg.Point{f.at(r.At, f.y.min), f.at(r.At, f.y.max)})
	case !r.Upright && f.y.holds(r.At):
		f.StrokeLines(r.Stroke, []vg.Point{f.at(f.x.min, r.At), f.at(f.x.max, r.At)})
	}
}

// Shade greys out the range of x between From and To.
type Shade struct {
	Label    string
	From, To float64
}

func (s Shade) key() key { return veil.key(s.Label) }

func (s Shade) draw(f frame) {
	veil.paint(f.Canvas, corners(vg.Rectangle{Min: f.at(s.From, f.y.min), Max: f.at(s.To, f.y.max)}))
}

// Overflow marks the places X where a line leaves through the top of a panel.
type Overflow struct {
	Label string
	Color color.Color
	X     []float64
}

func (o Overflow) symbol() Symbol { return Symbol{Label: o.Label, Color: o.Color, Shape: Pyramid} }

func (o Overflow) key() key { return o.symbol().key() }

func (o Overflow) draw(f frame) {
	for _, x := range o.X {
		o.symbol().put(f.Canvas, f.at(x, f.y.max))
	}
}
