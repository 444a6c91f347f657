package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	gutter     = vg.Length(14)
	lineHeight = vg.Length(12)
	rowGap     = vg.Length(8)
	textGap    = vg.Length(4)
)

// sheet is what a page is laid out for.
type sheet struct {
	width, margin vg.Length
	// isColumn is set for a figure in a paper, which has a caption in place of a title, and one panel in a row.
	isColumn bool
}

var (
	// wideSheet spans both columns of a paper.
	wideSheet   = sheet{width: 7 * vg.Inch, margin: 8}
	columnSheet = sheet{width: columnWidth / columnScale, margin: 2, isColumn: true}
)

// layout is a page whose every text has been given its room.
type layout struct {
	sheet
	title, subtitle paragraph
	rows            []rowLayout
}

type rowLayout struct {
	dataHeight vg.Length
	panels     []*panelLayout
}

func (p Page) layOut(s sheet) layout {
	room := s.width - 2*s.margin
	l := layout{sheet: s}
	rows := p.Rows
	if s.isColumn {
		rows = stacked(rows)
	} else {
		l.title = wrap(titleText, p.Title, room)
		l.subtitle = wrap(mutedText, p.Subtitle, room)
	}

	// The rows' data start at one left edge, so that stacked time axes line up.
	var indent vg.Length
	for _, row := range rows {
		laid := row.layOut(s)
		l.rows = append(l.rows, laid)
		if first := laid.panels[0]; first.Y.kind != names {
			indent = max(indent, first.dataLeft)
		}
	}
	// Events are named once, though each panel marks them.
	var named []Event
	for _, row := range l.rows {
		row.panels[0].dataLeft = max(row.panels[0].dataLeft, indent)
		for _, panel := range row.panels {
			panel.layOutAcross(!slices.Equal(panel.Events, named))
		}
		if events := row.panels[0].Events; len(events) > 0 {
			named = events
		}
	}
	return l
}

// stacked gives each panel a row of its own. A panel keeps its title only if there are others to tell it from.
func stacked(rows []Row) []Row {
	var single []Row
	for _, row := range rows {
		for _, panel := range row.Panels {
			single = append(single, Row{Height: row.Height, Panels: []Panel{panel}})
		}
	}
	if len(single) == 1 {
		single[0].Panels[0].Title = ""
	}
	return single
}

// layOut shares the sheet's width among the panels, and finds the height and the left edge of their data.
func (r Row) layOut(s sheet) rowLayout {
	const plainAxisHeight = 28
	var total float64
	for _, panel := range r.Panels {
		total += panel.weight()
	}
	room := s.width - 2*s.margin - gutter*vg.Length(len(r.Panels)-1)
	row := rowLayout{dataHeight: r.Height - plainAxisHeight}
	left := s.margin
	for _, panel := range r.Panels {
		width := room * vg.Length(panel.weight()/total)
		row.panels = append(row.panels, &panelLayout{Panel: panel, isColumn: s.isColumn, left: left, right: left + width})
		row.dataHeight = max(row.dataHeight, leastHeight(panel.Y, width))
		left += width + gutter
	}
	for _, panel := range row.panels {
		panel.layOutSides(row.dataHeight)
	}
	return row
}

// margins returns the room that a row needs above and below its data.
func (r rowLayout) margins() (above, below vg.Length) {
	for _, panel := range r.panels {
		above = max(above, panel.above())
		below = max(below, panel.below())
	}
	return above, below
}

func (l layout) headHeight() vg.Length {
	if l.isColumn {
		return 0
	}
	return l.title.height() + l.subtitle.height() + 2*textGap
}

func (l layout) height() vg.Length {
	height := 2*l.margin + l.headHeight() + rowGap*vg.Length(len(l.rows)-1)
	for _, row := range l.rows {
		above, below := row.margins()
		height += above + row.dataHeight + below
	}
	return height
}

func (l layout) draw(c draw.Canvas) {
	top := l.height() - l.margin
	l.title.draw(c, vg.Point{X: l.margin, Y: top}, alignStart)
	l.subtitle.draw(c, vg.Point{X: l.margin, Y: top - l.title.height() - textGap/2}, alignStart)
	top -= l.headHeight()
	for _, row := range l.rows {
		above, below := row.margins()
		for _, panel := range row.panels {
			panel.draw(c, top, top-above, top-above-row.dataHeight)
		}
		top -= above + row.dataHeight + below + rowGap
	}
}
