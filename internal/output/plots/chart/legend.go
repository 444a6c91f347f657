package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	swatchWidth = vg.Length(16)
	swatchGap   = vg.Length(4)
	legendGap   = vg.Length(4)
	entryGap    = vg.Length(11)
)

// key is one entry of a legend. One without a swatch is a text alone.
type key struct {
	label  string
	swatch func(draw.Canvas)
}

// Caption is a text in the legend, such as the name of what the entries after it are values of.
type Caption string

func (c Caption) key() key { return key{label: string(c)} }

func (Caption) draw(frame) {}

// legend flows keys into as many lines as they need.
type legend struct {
	entries []legendEntry
	height  vg.Length
}

type legendEntry struct {
	key
	text paragraph
	// offset leads from the legend's top left corner to the entry's, and indent from there to its text.
	offset vg.Point
	indent vg.Length
}

func newLegend(keys []key, width vg.Length) legend {
	var l legend
	var next vg.Point
	for _, k := range keys {
		if k.label == "" {
			continue
		}
		entry := legendEntry{key: k}
		if k.swatch != nil {
			entry.indent = swatchWidth + swatchGap
		}
		entry.text = wrap(bodyText, k.label, width-entry.indent)
		size := entry.indent + entry.text.width()
		if len(l.entries) == 0 || next.X+size > width {
			// Begin a line. The first stands a little apart from the axis above it.
			next = vg.Point{Y: -max(l.height, legendGap)}
		}
		entry.offset = next
		l.entries = append(l.entries, entry)
		l.height = max(l.height, entry.text.height()+textGap/2-next.Y)
		next.X += size + entryGap
	}
	return l
}

func (l legend) draw(c draw.Canvas, topLeft vg.Point) {
	for _, entry := range l.entries {
		at := topLeft.Add(entry.offset)
		if entry.swatch != nil {
			c.Min = at.Add(vg.Point{Y: -9})
			c.Max = at.Add(vg.Point{X: swatchWidth, Y: -1})
			entry.swatch(c)
		}
		entry.text.draw(c, at.Add(vg.Point{X: entry.indent}), alignStart)
	}
}
