package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The palette of Okabe and Ito, which readers with any common colour blindness can
// tell apart, and two neutrals.
var (
	Blue      = color.NRGBA{R: 0x00, G: 0x72, B: 0xb2, A: 0xff}
	Orange    = color.NRGBA{R: 0xe6, G: 0x9f, B: 0x00, A: 0xff}
	Green     = color.NRGBA{R: 0x00, G: 0x9e, B: 0x73, A: 0xff}
	Vermilion = color.NRGBA{R: 0xd5, G: 0x5e, B: 0x00, A: 0xff}
	Sky       = color.NRGBA{R: 0x56, G: 0xb4, B: 0xe9, A: 0xff}
	Purple    = color.NRGBA{R: 0xcc, G: 0x79, B: 0xa7, A: 0xff}
	Yellow    = color.NRGBA{R: 0xf0, G: 0xe4, B: 0x42, A: 0xff}
	Ink       = color.NRGBA{R: 0x1a, G: 0x1a, B: 0x1a, A: 0xff}
	Grey      = color.NRGBA{R: 0x66, G: 0x66, B: 0x66, A: 0xff}
)

var (
	gridColor = color.Gray{Y: 0xe2}
	// veil is translucent, so that what it covers still shows.
	veil = Fill{Color: color.NRGBA{R: 0x80, G: 0x80, B: 0x80, A: 0x38}}
)

// Dash patterns for a Stroke.
var (
	Dashed  = []vg.Length{5, 2.5}
	Dotted  = []vg.Length{1, 1.8}
	DashDot = []vg.Length{5, 2, 1, 2}
)

// Stroke is the look of a line.
type Stroke = draw.LineStyle

// Fill is the look of an area.
type Fill struct {
	Color color.Color
	// Hatch, if set, is the colour of diagonal lines over the area.
	Hatch color.Color
}

func (f Fill) paint(c draw.Canvas, polygon []vg.Point) {
	c.FillPolygon(f.Color, polygon)
	if f.Hatch != nil {
		c.SetLineStyle(Stroke{Color: f.Hatch, Width: 0.7})
		c.Stroke(hatching(polygon))
	}
}

func (f Fill) key(label string) key {
	return key{label: label, swatch: func(c draw.Canvas) { f.paint(c, corners(c.Rectangle)) }}
}

func strokeKey(label string, s Stroke) key {
	return key{label: label, swatch: func(c draw.Canvas) {
		c.StrokeLine2(s, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
	}}
}

// hatching returns the parts of the lines x − y = n × spacing that lie inside a
// polygon. The canvases have neither patterns nor clipping that could do it.
func hatching(polygon []vg.Point) vg.Path {
	const spacing = 4.5
	across := func(p vg.Point) float64 { return float64(p.X-p.Y) / spacing }
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range polygon {
		low, high = min(low, across(p)), max(high, across(p))
	}
	var path vg.Path
	for n := math.Ceil(low); n < high; n++ {
		var crossings []vg.Length
		for i, p := range polygon {
			q := polygon[(i+1)%len(polygon)]
			if a, b := across(p), across(q); (a < n) != (b < n) {
				crossings = append(crossings, p.Y+(q.Y-p.Y)*vg.Length((n-a)/(b-a)))
			}
		}
		// The line enters the polygon and leaves it by turns.
		slices.Sort(crossings)
		for y := range slices.Chunk(crossings, 2) {
			if y[1]-y[0] > resolution {
				path.Move(vg.Point{X: y[0] + vg.Length(n*spacing), Y: y[0]})
				path.Line(vg.Point{X: y[1] + vg.Length(n*spacing), Y: y[1]})
			}
		}
	}
	return path
}

func corners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}
