package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Places returns a horizontal axis from low to high, with names at rising places.
func Places(label string, low, high float64, places []float64, names []string) Axis {
	const least = 60
	a := Axis{label: label, min: low, max: high, names: true}
	for i, name := range names {
		a.ticks = append(a.ticks, plot.Tick{Value: places[i], Label: fit(bodyText, name, max(least, 0.6*pageWidth/vg.Length(len(names))))})
	}
	return a
}

// Between returns an axis from low to high, which must be higher.
func Between(label string, low, high float64) Axis {
	a, step := Axis{label: label, min: low, max: high}, roundStep((high-low)/mostSteps)
	for n := range mostSteps + 1 {
		if at := (math.Ceil(low/step) + float64(n)) * step; at <= high {
			a.ticks = append(a.ticks, plot.Tick{Value: at, Label: spell(at, 12)})
		}
	}
	return a
}

// Dot is a value with an error bar. What is NaN is not drawn.
type Dot struct{ X, Y, Low, High float64 }

// Dots is a line through dots. One that has no value breaks it, and is marked with a cross
// at the top: it is most often a wait without end, which at the bottom would look like none.
type Dots []Dot

func (Dots) key() key { return key{} }

func (dots Dots) draw(f frame) {
	line, bar, serif := Stroke{Color: Blue, Width: 1.4}, Stroke{Color: Ink, Width: 0.8}, vg.Point{X: 3}
	for i, d := range dots {
		if math.IsNaN(d.Y) {
			f.DrawGlyphNoClip(draw.GlyphStyle{Color: Vermilion, Radius: 3.5, Shape: draw.CrossGlyph{}}, f.at(d.X, f.y.Max))
			continue
		}
		if i+1 < len(dots) && !math.IsNaN(dots[i+1].Y) {
			f.StrokeLines(line, []vg.Point{f.at(d.X, d.Y), f.at(dots[i+1].X, dots[i+1].Y)})
		}
		if d.Low < d.High {
			low, high := f.at(d.X, d.Low), f.at(d.X, d.High)
			f.StrokeLines(bar, []vg.Point{low, high}, []vg.Point{low.Sub(serif), low.Add(serif)}, []vg.Point{high.Sub(serif), high.Add(serif)})
		}
		f.DrawGlyphNoClip(draw.GlyphStyle{Color: Blue, Radius: 2.3, Shape: draw.CircleGlyph{}}, f.at(d.X, d.Y))
	}
}

// LabelledHeat is a Heat with a text in each cell, if all of them fit.
type LabelledHeat struct {
	Heat
	// Texts has a list for each strip.
	Texts [][]string
}

// Axis is the Heat's, with a label.
func (h LabelledHeat) Axis(label string, height vg.Length) Axis {
	y := h.Heat.Axis(height)
	y.label = fit(bodyText, label, height)
	return y
}

func (h LabelledHeat) draw(f frame) {
	h.Heat.draw(f)
	cell := f.at(h.Edges[1], 1).Sub(f.at(h.Edges[0], 0))
	for _, texts := range h.Texts {
		for _, text := range texts {
			if bodyText.Width(text) > cell.X-2 || bodyText.Font.Size > cell.Y {
				return
			}
		}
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
