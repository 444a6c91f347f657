package chart

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Shape is the outline of a Symbol.
type Shape uint8

// The shapes. Those before Cross tell lines apart in a print that has no colour.
const (
	Disc Shape = iota
	Box
	Pyramid
	Ring
	Square
	Triangle
	Cross
	// halo is a ring around another symbol.
	halo
)

var glyphs = [...]draw.GlyphStyle{
	Disc:     {Radius: 2.3, Shape: draw.CircleGlyph{}},
	Box:      {Radius: 2.5, Shape: draw.BoxGlyph{}},
	Pyramid:  {Radius: 3.3, Shape: draw.PyramidGlyph{}},
	Ring:     {Radius: 2.8, Shape: draw.RingGlyph{}},
	Square:   {Radius: 3, Shape: draw.SquareGlyph{}},
	Triangle: {Radius: 3.6, Shape: draw.TriangleGlyph{}},
	Cross:    {Radius: 3.4, Shape: draw.CrossGlyph{}},
	halo:     {Radius: 5.5, Shape: draw.RingGlyph{}},
}

// Symbol is the look of a point. As a Mark, it is only an entry in the legend.
type Symbol struct {
	Label string
	Color color.Color
	Shape Shape
}

func (s Symbol) key() key {
	return key{label: s.Label, swatch: func(c draw.Canvas) { s.put(c, c.Center()) }}
}

func (Symbol) draw(frame) {}

func (s Symbol) put(c draw.Canvas, at vg.Point) {
	glyph := glyphs[s.Shape]
	glyph.Color = s.Color
	c.DrawGlyphNoClip(glyph, at)
}
