package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	swatchWidth = vg.Length(16)
	swatchGap   = vg.Length(4)
	legendGap   = vg.Length(4)
)

// key is one entry of a legend.
type key struct {
	label  string
	swatch func(draw.Canvas)
	// offset leads from the legend's top left corner to the middle of the key's left edge.
	offset vg.Point
}

// legend flows keys into as many lines as they need.
type legend struct {
	keys   []key
	height vg.Length
}

func newLegend(marks []Mark, width vg.Length) legend {
	var l legend
	var x vg.Length
	for _, mark := range marks {
		k := mark.key()
		if k.label == "" {
			continue
		}
		k.label = fit(bodyText, k.label, width-swatchWidth-swatchGap)
		size := swatchWidth + swatchGap + bodyText.Width(k.label)
		if len(l.keys) == 0 || x+size > width {
			// Begin a line. The first stands a little apart from the axis above it.
			x = 0
			l.height = max(l.height, legendGap) + lineHeight
		}
		k.offset = vg.Point{X: x, Y: lineHeight/2 - l.height}
		l.keys = append(l.keys, k)
		x += size + gutter
	}
	return l
}

func (l legend) draw(c draw.Canvas, topLeft vg.Point) {
	for _, k := range l.keys {
		at := topLeft.Add(k.offset)
		c.Min = at.Add(vg.Point{Y: -4})
		c.Max = at.Add(vg.Point{X: swatchWidth, Y: 4})
		k.swatch(c)
		write(c, bodyText, at.Add(vg.Point{X: swatchWidth + swatchGap}), k.label)
	}
}
