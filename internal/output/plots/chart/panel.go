package chart

import (
	"cmp"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panel is a pair of axes, with its title above and its legend below.
type Panel struct {
	Title string
	// Weight is the panel's width relative to the others in its row. Zero means 1.
	Weight float64
	X, Y   Axis
	// Marks are drawn, and listed in the legend, in this order.
	Marks []Mark
	// Events are marked across the data, and named on a line above it. They are in order of From.
	Events []Event
	// Note is written across the middle, to explain a panel with nothing in it.
	Note string
	// ColorKey, if set, is the axis of a bar to the right that explains the colours of a Heat.
	ColorKey *Axis
}

// Mark is something drawn in a panel.
type Mark interface {
	draw(f frame)
	// key returns the mark's legend entry, whose label is empty if it has none.
	key() key
}

// annotated is a Mark that writes to the right of the data.
type annotated interface {
	textRoom(isColumn bool) vg.Length
}

// frame is a panel's data area.
type frame struct {
	draw.Canvas
	x, y     Axis
	isColumn bool
}

// at places a value, holding it within the axes.
func (f frame) at(x, y float64) vg.Point { return vg.Point{X: f.X(f.x.Along(x)), Y: f.Y(f.y.Along(y))} }

func (p Panel) weight() float64 { return cmp.Or(p.Weight, 1) }

// panelLayout is a panel whose every text has been given its room.
type panelLayout struct {
	Panel
	isColumn bool
	// The panel lies between left and right, and its data between dataLeft and dataRight.
	left, right, dataLeft, dataRight vg.Length
	x, y, colorKey                   edge
	title                            paragraph
	flags                            []flag
	legend                           legend
}

// layOutSides makes room to the left and the right of data that have some height.
func (p *panelLayout) layOutSides(height vg.Length) {
	width := p.right - p.left
	p.y = leftEdge(p.Y, height, width)
	p.dataLeft = p.left + p.y.depth()
	p.dataRight = p.right
	if p.ColorKey != nil {
		p.colorKey = leftEdge(*p.ColorKey, height, width)
		p.dataRight -= rowGap + p.colorKey.depth() + colorKeyWidth
	}
	for _, mark := range p.Marks {
		if a, ok := mark.(annotated); ok {
			p.dataRight -= a.textRoom(p.isColumn)
		}
	}
}

// layOutAcross lays out what is above and below the data, once their left edge is known.
func (p *panelLayout) layOutAcross(nameEvents bool) {
	width := p.right - p.left
	p.x = bottomEdge(p.X, p.dataRight-p.dataLeft, width)
	if reach := p.dataRight + p.x.overhang(p.dataRight-p.dataLeft); reach > p.right {
		p.dataRight -= reach - p.right
		p.x = bottomEdge(p.X, p.dataRight-p.dataLeft, width)
	}
	p.title = wrap(headingText, p.Title, width)
	var keys []key
	for _, mark := range p.Marks {
		keys = append(keys, mark.key())
	}
	if nameEvents {
		place := func(x float64) vg.Length { return p.dataLeft + (p.dataRight-p.dataLeft)*vg.Length(p.X.Along(x)) }
		var footnotes []key
		p.flags, footnotes = nameFlags(p.Events, place, p.dataLeft, p.dataRight)
		keys = append(keys, footnotes...)
	}
	p.legend = newLegend(keys, width)
}

// above returns the room that the panel needs above its data. The text of the top tick needs some too.
func (p *panelLayout) above() vg.Length {
	room := p.title.height() + textGap + 1
	if len(p.flags) > 0 {
		room += lineHeight
	}
	return room
}

func (p *panelLayout) below() vg.Length { return p.x.depth() + p.legend.height }

// draw puts the title at the top, and the data between dataTop and dataBottom.
func (p *panelLayout) draw(c draw.Canvas, top, dataTop, dataBottom vg.Length) {
	c.Rectangle = vg.Rectangle{Min: vg.Point{X: p.dataLeft, Y: dataBottom}, Max: vg.Point{X: p.dataRight, Y: dataTop}}
	f := frame{c, p.x.Axis, p.y.Axis, p.isColumn}
	f.drawGrid()
	p.x.drawBottom(c, p.left, p.right)
	p.y.drawLeft(c)
	f.drawEventBands(p.Events)
	for _, mark := range p.Marks {
		mark.draw(f)
	}
	f.drawEvents(p.Events, p.flags)
	p.title.draw(c, vg.Point{X: min(p.dataLeft, p.right-p.title.width()), Y: top}, alignStart)
	p.legend.draw(c, vg.Point{X: p.left, Y: dataBottom - p.x.depth()})
	if note := wrap(mutedText, p.Note, c.Size().X-textGap); p.Note != "" {
		half := vg.Point{X: note.width()/2 + 1, Y: note.height() / 2}
		Fill{Color: color.White}.paint(c, corners(vg.Rectangle{Min: c.Center().Sub(half), Max: c.Center().Add(half)}))
		note.draw(c, c.Center().Add(vg.Point{Y: half.Y}), alignMiddle)
	}
	if p.ColorKey != nil {
		c.Min.X, c.Max.X = p.right-colorKeyWidth, p.right
		drawColorKey(c)
		p.colorKey.drawLeft(c)
	}
}
