package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Dot is a value with an error bar. What is NaN is not drawn.
type Dot struct{ X, Y, Low, High float64 }

// Dots is a line through dots. A dot that has no value breaks the line, and is marked with a cross.
// The cross is at the top, because it most often stands for a wait without end.
type Dots struct {
	Symbol
	Width vg.Length
	Dots  []Dot
}

func (d Dots) stroke() Stroke { return Stroke{Color: d.Color, Width: d.Width} }

func (d Dots) key() key {
	return key{label: d.Label, swatch: func(c draw.Canvas) {
		strokeKey("", d.stroke()).swatch(c)
		d.put(c, c.Center())
	}}
}

func (d Dots) draw(f frame) {
	for i, dot := range d.Dots {
		if math.IsNaN(dot.Y) {
			Symbol{Color: d.Color, Shape: Cross}.put(f.Canvas, f.at(dot.X, f.y.max))
			continue
		}
		if i+1 < len(d.Dots) && !math.IsNaN(d.Dots[i+1].Y) {
			f.StrokeLines(d.stroke(), []vg.Point{f.at(dot.X, dot.Y), f.at(d.Dots[i+1].X, d.Dots[i+1].Y)})
		}
		if dot.Low < dot.High {
			stroke := Stroke{Color: d.Color, Width: 0.8}
			f.StrokeLines(stroke, []vg.Point{f.at(dot.X, dot.Low), f.at(dot.X, dot.High)})
			for _, end := range []float64{dot.Low, dot.High} {
				if f.y.holds(end) { // An end that is off the scale stays open.
					f.drawSerif(stroke, f.at(dot.X, end), vg.Point{X: 2.5})
				}
			}
		}
		d.put(f.Canvas, f.at(dot.X, dot.Y))
	}
}

func (f frame) drawSerif(stroke Stroke, at, half vg.Point) {
	f.StrokeLines(stroke, []vg.Point{at.Sub(half), at.Add(half)})
}
