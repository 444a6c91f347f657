package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// heatColors get darker at every step, so they read the same with any colour blindness, and in grey.
var heatColors = []color.NRGBA{
	{0xfb, 0xf8, 0xd8, 0xff},
	{0xe2, 0xf0, 0xb8, 0xff},
	{0xbb, 0xe2, 0xb2, 0xff},
	{0x8c, 0xd0, 0xb8, 0xff},
	{0x5c, 0xba, 0xc0, 0xff},
	{0x36, 0x9f, 0xc2, 0xff},
	{0x22, 0x80, 0xb6, 0xff},
	{0x21, 0x5f, 0xa4, 0xff},
	{0x20, 0x3f, 0x8c, 0xff},
	{0x10, 0x21, 0x5c, 0xff},
}

// Strip is a named row of a heat map. Its Shares run from 0 to 1, and NaN leaves a gap.
type Strip struct {
	Name   string
	Shares []float64
}

// Heat colours each strip's Shares[i] from Edges[i] to Edges[i+1]. Strips go from the top down.
type Heat struct {
	Edges  []float64
	Strips []Strip
}

// Axis returns the vertical axis, which names as many strips as fit in a row of some height.
func (h Heat) Axis(label string, height vg.Length) Axis {
	y := Axis{label: label, max: float64(max(len(h.Strips), 1)), kind: names}
	room := max(int(height/lineHeight)-3, 1)
	every := (len(h.Strips) + room - 1) / room
	for i := 0; i < len(h.Strips); i += every {
		y.ticks = append(y.ticks, tick{y.max - float64(i) - 0.5, h.Strips[i].Name})
	}
	return y
}

const colorKeyWidth = vg.Length(10)

// drawColorKey fills an area with the colours of a Heat, from the lightest up.
func drawColorKey(c draw.Canvas) {
	for i, shade := range heatColors {
		bottom := vg.Point{X: c.Min.X, Y: c.Y(float64(i) / float64(len(heatColors)))}
		Fill{Color: shade}.paint(c, corners(vg.Rectangle{Min: bottom, Max: c.Max}))
	}
}

func (Heat) key() key { return key{} }

// heatStep returns a share's place in heatColors, or -1 for a gap.
func heatStep(share float64) int {
	if math.IsNaN(share) {
		return -1
	}
	steps := float64(len(heatColors))
	// A level that sits on a boundary must not flicker with the rounding of its means.
	return int(min(max(share*steps+1e-6, 0), steps-1))
}

// draw keeps the SVG small: it has one path for each colour, neighbours of one
// colour share a rectangle, and corners lie on a grid of whole numbers.
func (h Heat) draw(f frame) {
	const grid = 999
	column := func(i int) vg.Length { return vg.Length(math.Round(grid * f.x.Along(h.Edges[i]))) }
	paths := make([]vg.Path, len(heatColors))
	for i, strip := range h.Strips {
		top := vg.Length(len(h.Strips) - i)
		for from, to := 0, 1; from < len(strip.Shares); to++ {
			step := heatStep(strip.Shares[from])
			if to < len(strip.Shares) && heatStep(strip.Shares[to]) == step {
				continue
			}
			if step >= 0 {
				addRectangle(&paths[step], vg.Rectangle{
					Min: vg.Point{X: column(from), Y: top - 1},
					Max: vg.Point{X: column(to), Y: top},
				})
			}
			from = to
		}
	}
	f.Push()
	defer f.Pop()
	f.Translate(f.Min)
	f.Scale(float64(f.Size().X)/grid, float64(f.Size().Y)/float64(max(len(h.Strips), 1)))
	for step, path := range paths {
		if len(path) > 0 {
			f.SetColor(heatColors[step])
			f.Fill(path)
		}
	}
}

func addRectangle(path *vg.Path, r vg.Rectangle) {
	points := corners(r)
	path.Move(points[0])
	for _, p := range points[1:] {
		path.Line(p)
	}
	path.Close()
}

// LabelledHeat is a Heat with a text in each cell, if all of them fit.
type LabelledHeat struct {
	Heat
	// Texts has a list for each strip.
	Texts [][]string
}

func (h LabelledHeat) draw(f frame) {
	h.Heat.draw(f)
	cell := f.at(h.Edges[1], 1).Sub(f.at(h.Edges[0], 0))
	if !h.textsFit(cell) {
		return
	}
	for row, texts := range h.Texts {
		for i, text := range texts {
			style := bodyText
			if heatStep(h.Strips[row].Shares[i]) > len(heatColors)/2 {
				style.Color = color.White
			}
			middle := f.at((h.Edges[i]+h.Edges[i+1])/2, float64(len(h.Texts)-row)-0.5)
			write(f.Canvas, style, middle.Sub(vg.Point{X: style.Width(text) / 2}), text)
		}
	}
}

func (h LabelledHeat) textsFit(cell vg.Point) bool {
	for _, text := range slices.Concat(h.Texts...) {
		if bodyText.Width(text) > cell.X-2 {
			return false
		}
	}
	return bodyText.Font.Size <= cell.Y
}
