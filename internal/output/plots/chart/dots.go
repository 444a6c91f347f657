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
type Dots []Dot

func (Dots) key() key { return key{} }

func (dots Dots) draw(f frame) {
	line := Stroke{Color: Blue, Width: 1.4}
	circle := draw.GlyphStyle{Color: Blue, Radius: 2.3, Shape: draw.CircleGlyph{}}
	cross := draw.GlyphStyle{Color: Vermilion, Radius: 3.5, Shape: draw.CrossGlyph{}}
	for i, d := range dots {
		if math.IsNaN(d.Y) {
			f.DrawGlyphNoClip(cross, f.at(d.X, f.y.Max))
			continue
		}
		if i+1 < len(dots) && !math.IsNaN(dots[i+1].Y) {
			f.StrokeLines(line, []vg.Point{f.at(d.X, d.Y), f.at(dots[i+1].X, dots[i+1].Y)})
		}
		if d.Low < d.High {
			f.drawErrorBar(f.at(d.X, d.Low), f.at(d.X, d.High))
		}
		f.DrawGlyphNoClip(circle, f.at(d.X, d.Y))
	}
}

func (f frame) drawErrorBar(low, high vg.Point) {
	serif := vg.Point{X: 3}
	f.StrokeLines(Stroke{Color: Ink, Width: 0.8},
		[]vg.Point{low, high},
		[]vg.Point{low.Sub(serif), low.Add(serif)},
		[]vg.Point{high.Sub(serif), high.Add(serif)},
	)
}
