package chart

import (
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	tickLength = vg.Length(3)
	// tickRoom is the distance from an axis to the texts of its ticks.
	tickRoom = tickLength + 2
	// nameShare is the most of a panel's width that the texts of its vertical axis may take.
	nameShare = 0.42
)

var (
	axisStroke = Stroke{Color: Ink, Width: 0.5}
	gridStroke = Stroke{Color: gridColor, Width: 0.4}
)

// edge is an axis with its texts laid out.
type edge struct {
	Axis
	// texts has one for each tick.
	texts   []paragraph
	caption paragraph
	// textsDepth is how far the texts reach away from the axis.
	textsDepth vg.Length
	// upright is set on a horizontal axis whose texts run upwards.
	upright bool
}

// depth is the room that the edge takes beside the data.
func (e edge) depth() vg.Length { return tickRoom + e.textsDepth + textGap/2 + e.caption.height() }

// leastHeight returns the height at which a vertical axis has room for all its names, and for its label in a few lines.
func leastHeight(y Axis, panelWidth vg.Length) vg.Length {
	const mostLabelLines = 3
	var least vg.Length
	for _, line := range wrap(bodyText, y.label, wideSheet.width).lines {
		least += bodyText.Width(line) / mostLabelLines
	}
	for i := 1; y.kind == names && i < len(y.ticks); i++ {
		a, b := y.ticks[i-1], y.ticks[i]
		needed := (wrap(bodyText, a.label, nameShare*panelWidth).height() +
			wrap(bodyText, b.label, nameShare*panelWidth).height()) / 2
		apart := vg.Length(y.Along(a.value) - y.Along(b.value))
		least = max(least, (needed+1)/max(apart, -apart))
	}
	if y.kind == names && len(y.ticks) > 0 {
		// The names at the ends must not reach beyond the data.
		for _, t := range []tick{y.ticks[0], y.ticks[len(y.ticks)-1]} {
			toEnd := vg.Length(min(y.Along(t.value), 1-y.Along(t.value)))
			least = max(least, (wrap(bodyText, t.label, nameShare*panelWidth).height()-lineHeight)/2/toEnd)
		}
	}
	return least
}

func leftEdge(y Axis, height, panelWidth vg.Length) edge {
	if y.kind != names {
		y = y.spaced(height, func(string) vg.Length { return bodyText.Font.Size + 1 })
	}
	e := edge{Axis: y, caption: wrap(bodyText, y.label, height)}
	for _, t := range y.ticks {
		text := wrap(bodyText, t.label, nameShare*panelWidth)
		e.texts = append(e.texts, text)
		e.textsDepth = max(e.textsDepth, text.width())
	}
	e.textsDepth += textGap / 2
	return e
}

// drawLeft draws the edge along the left side of an area.
func (e edge) drawLeft(c draw.Canvas) {
	c.StrokeLine2(axisStroke, c.Min.X, c.Min.Y, c.Min.X, c.Max.Y)
	for i, t := range e.ticks {
		y := c.Y(e.Along(t.value))
		if t.label != "" {
			c.StrokeLine2(axisStroke, c.Min.X-tickLength, y, c.Min.X, y)
		}
		e.texts[i].draw(c, vg.Point{X: c.Min.X - tickRoom, Y: y + e.texts[i].height()/2}, alignEnd)
	}
	e.caption.drawUpright(c, vg.Point{X: c.Min.X - e.depth(), Y: c.Center().Y}, alignMiddle)
}

func bottomEdge(x Axis, width, panelWidth vg.Length) edge {
	const uprightLength = 120
	e := edge{caption: wrap(bodyText, x.label, panelWidth)}
	room := width / 2
	switch slot := width/vg.Length(max(len(x.ticks), 1)) - textGap; {
	case x.kind != names:
		x = x.spaced(width, func(s string) vg.Length { return wrap(bodyText, s, room).width() + 1.5*textGap })
	case !slices.ContainsFunc(x.ticks, func(t tick) bool { return !breaksWell(t.label, slot) }):
		room = slot
	default:
		e.upright = true
		room = uprightLength
		x = x.spaced(width, func(s string) vg.Length { return wrap(bodyText, s, room).height() })
	}
	e.Axis = x
	for _, t := range x.ticks {
		text := wrap(bodyText, t.label, room)
		e.texts = append(e.texts, text)
		if e.upright {
			e.textsDepth = max(e.textsDepth, text.width())
		} else {
			e.textsDepth = max(e.textsDepth, text.height())
		}
	}
	return e
}

// breaksWell reports whether a name fits a width in a few lines, without breaking a word.
func breaksWell(name string, width vg.Length) bool {
	const mostLines = 4
	words := strings.FieldsFunc(printable(bodyText, name), func(r rune) bool { return strings.ContainsRune(" "+breakAfter, r) })
	return len(wrap(bodyText, name, width).lines) <= mostLines &&
		!slices.ContainsFunc(words, func(word string) bool { return bodyText.Width(word+"-") > width })
}

// overhang returns how far the last text reaches beyond the end of a horizontal axis of some width.
func (e edge) overhang(width vg.Length) vg.Length {
	last := len(e.ticks) - 1
	if last < 0 || e.upright {
		return 0
	}
	return max(0, e.texts[last].width()/2-width*vg.Length(1-e.Along(e.ticks[last].value)))
}

// drawBottom draws the edge below an area. Its texts stay between left and right.
func (e edge) drawBottom(c draw.Canvas, left, right vg.Length) {
	inside := func(x vg.Length, p paragraph) vg.Length { return min(max(x, left+p.width()/2), right-p.width()/2) }
	c.StrokeLine2(axisStroke, c.Min.X, c.Min.Y, c.Max.X, c.Min.Y)
	top := c.Min.Y - tickRoom
	for i, t := range e.ticks {
		x := c.X(e.Along(t.value))
		c.StrokeLine2(axisStroke, x, c.Min.Y-tickLength, x, c.Min.Y)
		if text := e.texts[i]; e.upright {
			text.drawUpright(c, vg.Point{X: x - text.height()/2, Y: top}, alignEnd)
		} else {
			text.draw(c, vg.Point{X: inside(x, text), Y: top}, alignMiddle)
		}
	}
	e.caption.draw(c, vg.Point{X: inside(c.Center().X, e.caption), Y: top - e.textsDepth - textGap/2}, alignMiddle)
}

func (f frame) drawGrid() {
	for _, t := range f.x.ticks {
		if f.x.kind == roundNumbers {
			f.StrokeLines(gridStroke, []vg.Point{f.at(t.value, f.y.min), f.at(t.value, f.y.max)})
		}
	}
	for _, t := range f.y.ticks {
		if f.y.kind == roundNumbers {
			f.StrokeLines(gridStroke, []vg.Point{f.at(f.x.min, t.value), f.at(f.x.max, t.value)})
		}
	}
}
