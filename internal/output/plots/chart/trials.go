package chart

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Trial is a point that passed or failed. One that is Chosen gets a ring.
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
	var line []vg.Point
	for _, p := range t.Points {
		line = append(line, f.at(p.X, p.Y))
	}
	if len(line) > 1 {
		f.StrokeLines(Stroke{Color: t.Color, Width: 0.5}, line)
	}
	for i, p := range t.Points {
		glyph := draw.GlyphStyle{Color: t.Color, Radius: 2.8, Shape: draw.CrossGlyph{}}
		if p.Passed {
			glyph = draw.GlyphStyle{Color: t.Color, Radius: 2, Shape: draw.CircleGlyph{}}
		}
		f.DrawGlyphNoClip(glyph, line[i])
		if p.Chosen {
			f.DrawGlyphNoClip(draw.GlyphStyle{Color: Ink, Radius: 5.5, Shape: draw.RingGlyph{}}, line[i])
		}
	}
}
