package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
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
	hidden := func(v float64) bool { return math.IsNaN(v) || v > f.y.Max*(1+1e-9) }
	for start := 0; start < len(s.Values); {
		end := len(s.Values)
		if n := slices.IndexFunc(s.Values[start:], hidden); n >= 0 {
			end = start + n
		}
		if end > start {
			points := f.stairs(s.Edges[start:], s.Values[start:end])
			// Next to a value above the axis, the line runs up to the top edge.
			if start > 0 && s.Values[start-1] > f.y.Max {
				points = slices.Insert(points, 0, f.at(s.Edges[start], f.y.Max))
			}
			if end < len(s.Values) && s.Values[end] > f.y.Max {
				points = append(points, f.at(s.Edges[end], f.y.Max))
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
	case r.Upright && r.At <= f.x.Max:
		f.StrokeLines(r.Stroke, []vg.Point{f.at(r.At, f.y.Min), f.at(r.At, f.y.Max)})
	case !r.Upright && r.At <= f.y.Max:
		f.StrokeLines(r.Stroke, []vg.Point{f.at(f.x.Min, r.At), f.at(f.x.Max, r.At)})
	}
}

// Shade greys out all but the range of x between From and To.
type Shade struct {
	Label    string
	From, To float64
}

func (s Shade) key() key { return veil.key(s.Label) }

func (s Shade) draw(f frame) {
	veil.paint(f.Canvas, corners(vg.Rectangle{Min: f.Min, Max: f.at(s.From, f.y.Max)}))
	veil.paint(f.Canvas, corners(vg.Rectangle{Min: f.at(s.To, f.y.Min), Max: f.Max}))
}

// Overflow is a line's way out through the top of a panel.
type Overflow struct {
	Text  string
	Color color.Color
	// X lists the places where the line is off the scale. Text goes by the first.
	X []float64
}

// Overflows marks each Overflow with triangles, on a line of text of its own.
type Overflows []Overflow

func (Overflows) key() key { return key{} }

func (all Overflows) draw(f frame) {
	for i, o := range all {
		y := f.Max.Y - lineHeight*(vg.Length(i)+0.6)
		for _, x := range o.X {
			triangle := draw.GlyphStyle{Color: o.Color, Radius: 4, Shape: draw.PyramidGlyph{}}
			f.DrawGlyphNoClip(triangle, vg.Point{X: f.at(x, 0).X, Y: y})
		}
		const clearance = 8
		text := fit(bodyText, o.Text, f.Size().X/3)
		left, right := all.cluster(f, f.at(o.X[0], 0).X)
		at := vg.Point{X: right + clearance, Y: y}
		if at.X > f.Center().X {
			at.X = left - clearance - bodyText.Width(text)
		}
		writeOver(f.Canvas, bodyText, at, text)
	}
}

// cluster returns the extent of the peaks near x, which text should not cover.
func (all Overflows) cluster(f frame, x vg.Length) (left, right vg.Length) {
	const near = 40
	left, right = x, x
	for _, o := range all {
		for _, other := range o.X {
			if at := f.at(other, 0).X; at > x-near && at < x+near {
				left, right = min(left, at), max(right, at)
			}
		}
	}
	return left, right
}
