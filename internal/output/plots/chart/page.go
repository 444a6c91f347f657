// Package chart lays out and renders figures in one style. It knows nothing of
// what they show. Any text may be passed in: it is escaped and cut to fit.
package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	// pageWidth spans both columns of a paper.
	pageWidth  = 7 * vg.Inch
	dpi        = 200
	margin     = vg.Length(8)
	gutter     = vg.Length(14)
	lineHeight = vg.Length(12)
	headHeight = 3 * lineHeight
)

// Page is a whole figure. Rendering does not change it.
type Page struct {
	Title, Subtitle string
	Rows            []Row
}

// Row is one or more panels side by side.
type Row struct {
	// Height covers the data and the axes. Titles and legends add to it, so that a
	// long legend never squashes the data.
	Height vg.Length
	Panels []Panel
}

// PNG renders the page as a raster image.
func (p Page) PNG() ([]byte, error) {
	canvas := vgimg.NewWith(vgimg.UseWH(pageWidth, p.height()), vgimg.UseDPI(dpi))
	p.draw(draw.New(canvas))
	var out bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&out, canvas.Image()); err != nil {
		return nil, fmt.Errorf("encode PNG: %w", err)
	}
	return out.Bytes(), nil
}

// SVG renders the page as a vector image whose text stays text.
func (p Page) SVG() ([]byte, error) {
	canvas := vgsvg.New(pageWidth, p.height())
	c := draw.New(canvas)
	Fill{Color: color.White}.paint(c, corners(c.Rectangle))
	p.draw(c)
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return nil, fmt.Errorf("encode SVG: %w", err)
	}
	// A viewer without the font would fall back on a serif. Arial has the same widths.
	const family = `style="font-family:Liberation Sans`
	return bytes.ReplaceAll(out.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")), nil
}

func (p Page) height() vg.Length {
	height := headHeight + margin
	for _, row := range p.Rows {
		height += row.fullHeight()
	}
	return height
}

func (p Page) draw(c draw.Canvas) {
	c = draw.Crop(c, margin, -margin, 0, -margin)
	top := c.Max.Y
	write(c, titleText, vg.Point{X: c.Min.X, Y: top - 5}, fit(titleText, p.Title, c.Size().X))
	write(c, mutedText, vg.Point{X: c.Min.X, Y: top - 20}, fit(mutedText, p.Subtitle, c.Size().X))
	top -= headHeight

	// The rows' data start at one left edge, so that stacked time axes line up.
	var indent vg.Length
	for _, row := range p.Rows {
		indent = max(indent, row.Panels[0].axisWidth(c))
	}
	for _, row := range p.Rows {
		left := c.Min.X
		for i, panel := range row.Panels {
			cell := c
			cell.Min = vg.Point{X: left, Y: top - row.headHeight() - row.Height}
			cell.Max = vg.Point{X: left + row.width(i), Y: top - row.headHeight()}
			row.legend(i).draw(c, vg.Point{X: left, Y: cell.Min.Y})
			if i == 0 {
				cell.Min.X += indent - panel.axisWidth(c)
			}
			panel.draw(cell, row.eventsHeight())
			left = cell.Max.X + gutter
		}
		top -= row.fullHeight()
	}
}

// width returns the part of the page's width that one panel gets.
func (r Row) width(i int) vg.Length {
	var total float64
	for _, panel := range r.Panels {
		total += panel.weight()
	}
	room := pageWidth - 2*margin - gutter*vg.Length(len(r.Panels)-1)
	return room * vg.Length(r.Panels[i].weight()/total)
}

func (r Row) legend(i int) legend { return newLegend(r.Panels[i].Marks, r.width(i)) }

func (r Row) headHeight() vg.Length { return r.titleHeight() + r.eventsHeight() }

func (r Row) eventsHeight() vg.Length {
	for _, panel := range r.Panels {
		if len(panel.Events) > 0 {
			return lineHeight + eventTick
		}
	}
	return 0
}

func (r Row) titleHeight() vg.Length {
	for _, panel := range r.Panels {
		if panel.Title != "" {
			return lineHeight
		}
	}
	return 0
}

func (r Row) fullHeight() vg.Length {
	var tallest vg.Length
	for i := range r.Panels {
		tallest = max(tallest, r.legend(i).height)
	}
	return r.headHeight() + r.Height + tallest + margin
}
