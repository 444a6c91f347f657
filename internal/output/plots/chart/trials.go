package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// Trial is a point that passed or failed. One that is Chosen gets a ring. One whose Y is NaN is drawn at the top.
type Trial struct {
	X, Y           float64
	Passed, Chosen bool
}

// Trials is a thin line through points: a dot for one that passed, and a cross for one that failed.
type Trials struct {
	Label  string
	Color  color.Color
	Points []Trial
}

func (t Trials) key() key { return strokeKey(t.Label, Stroke{Color: t.Color, Width: 2}) }

func (t Trials) draw(f frame) {
	for i, p := range t.Points {
		at := f.at(p.X, f.y.max)
		if !math.IsNaN(p.Y) {
			at = f.at(p.X, p.Y)
			if i+1 < len(t.Points) && !math.IsNaN(t.Points[i+1].Y) {
				f.StrokeLines(Stroke{Color: t.Color, Width: 0.5}, []vg.Point{at, f.at(t.Points[i+1].X, t.Points[i+1].Y)})
			}
		}
		symbol := Symbol{Color: t.Color, Shape: Cross}
		if p.Passed {
			symbol.Shape = Disc
		}
		symbol.put(f.Canvas, at)
		if p.Chosen {
			Symbol{Color: Ink, Shape: halo}.put(f.Canvas, at)
		}
	}
}
