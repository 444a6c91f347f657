// Package chart lays out and renders figures in one style. It knows nothing of
// what they show. Any text may be passed in: it is escaped, and broken into lines that fit.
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

const dpi = 200

// Page is a whole figure. Rendering does not change it.
type Page struct {
	Title, Subtitle string
	Rows            []Row
}

// Row is one or more panels side by side.
type Row struct {
	// Height covers the data and a plain axis. Titles, legends and texts of several lines add to it,
	// so that they never squash the data.
	Height vg.Length
	Panels []Panel
}

// PNG renders the page as a raster image.
func (p Page) PNG() ([]byte, error) {
	l := p.layOut(wideSheet)
	canvas := vgimg.NewWith(vgimg.UseWH(l.width, l.height()), vgimg.UseDPI(dpi))
	l.draw(draw.New(canvas))
	var out bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&out, canvas.Image()); err != nil {
		return nil, fmt.Errorf("encode PNG: %w", err)
	}
	return out.Bytes(), nil
}

// SVG renders the page as a vector image whose text stays text.
func (p Page) SVG() ([]byte, error) {
	l := p.layOut(wideSheet)
	canvas := vgsvg.New(l.width, l.height())
	c := draw.New(canvas)
	Fill{Color: color.White}.paint(c, corners(c.Rectangle))
	l.draw(c)
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return nil, fmt.Errorf("encode SVG: %w", err)
	}
	// A viewer without the font would fall back on a serif. Arial has the same widths.
	const family = `style="font-family:Liberation Sans`
	return bytes.ReplaceAll(out.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")), nil
}
