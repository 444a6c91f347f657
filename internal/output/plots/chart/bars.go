package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// Bar is a named horizontal bar, with Text at its tip.
type Bar struct {
	Name  string
	Value float64
	Text  string
	Fill  Fill
}

// Bars returns a panel that lists bars from the top down.
func Bars(title string, x Axis, bars []Bar) Panel { return barPanel(title, x, bars, 90) }

// LongNamedBars is Bars, with up to half of the page for the names.
func LongNamedBars(title string, x Axis, bars []Bar) Panel {
	return barPanel(title, x, bars, pageWidth/2)
}

func barPanel(title string, x Axis, bars []Bar, nameWidth vg.Length) Panel {
	const (
		// Without spare slots, a lone bar would fill the panel.
		leastSlots = 6
		// textRoom keeps the longest bar's text inside the panel.
		textRoom = 1.4
	)
	x.max *= textRoom
	y := Axis{min: 0.5 - float64(max(len(bars), leastSlots)), max: 0.5, names: true}
	marks := make([]Mark, len(bars))
	for i, bar := range bars {
		y.ticks = append(y.ticks, plot.Tick{Value: -float64(i), Label: fit(bodyText, bar.Name, nameWidth)})
		marks[i] = placedBar{bar, -float64(i)}
	}
	return Panel{Title: title, X: x, Y: y, Marks: marks}
}

type placedBar struct {
	Bar
	y float64
}

func (placedBar) key() key { return key{} }

func (b placedBar) draw(f frame) {
	const halfHeight = 0.35
	b.Fill.paint(f.Canvas, corners(vg.Rectangle{Min: f.at(0, b.y-halfHeight), Max: f.at(b.Value, b.y+halfHeight)}))
	writeOver(f.Canvas, bodyText, f.at(b.Value, b.y).Add(vg.Point{X: 3}), printable(bodyText, b.Text))
}
