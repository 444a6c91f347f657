package chart

import (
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
func Bars(title string, x Axis, bars []Bar) Panel {
	// Without spare slots, a lone bar would fill the panel.
	const leastSlots = 4
	list := make([]string, len(bars))
	for i, bar := range bars {
		list[i] = bar.Name
	}
	return Panel{Title: title, X: x, Y: listAxis(list, leastSlots), Marks: []Mark{barList(bars)}}
}

// listAxis returns a vertical axis that has name i at -i.
func listAxis(list []string, leastSlots int) Axis {
	y := Axis{min: 0.5 - float64(max(len(list), leastSlots)), max: 0.5, kind: names}
	for i, name := range list {
		y.ticks = append(y.ticks, tick{-float64(i), name})
	}
	return y
}

type barList []Bar

func (barList) key() key { return key{} }

func (bars barList) textRoom(bool) vg.Length {
	var widest vg.Length
	for _, b := range bars {
		widest = max(widest, bodyText.Width(printable(bodyText, b.Text)))
	}
	return widest + textGap
}

func (bars barList) draw(f frame) {
	const halfHeight = 0.35
	for i, b := range bars {
		y := -float64(i)
		b.Fill.paint(f.Canvas, corners(vg.Rectangle{Min: f.at(0, y-halfHeight), Max: f.at(b.Value, y+halfHeight)}))
		writeOver(f.Canvas, bodyText, f.at(b.Value, y).Add(vg.Point{X: 3}), printable(bodyText, b.Text))
	}
}
