package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// columnWidth is one column of a paper that has two.
	columnWidth = vg.Length(240)
	// columnScale shrinks the drawing, so that its text is a little smaller than the paper's own.
	columnScale = 0.85
)

// PDF renders the page for one column of a paper. Its title and subtitle are only in the file's properties.
func (p Page) PDF() ([]byte, error) {
	l := p.layOut(columnSheet)
	size := fpdf.SizeType{Wd: columnWidth.Points(), Ht: math.Ceil(l.height().Points() * columnScale)}
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size})
	// The same page must give the same bytes, so nothing comes from the clock or from a map's order.
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.SetTitle(printable(bodyText, p.Title), true)
	doc.SetSubject(printable(bodyText, p.Subtitle), true)
	doc.AddPage()

	canvas := &pdfCanvas{doc: doc, height: size.Ht, fonts: map[string]bool{}}
	canvas.Push()
	doc.RawWriteStr("0 J 1 j") // Lines have flat ends and round joints.
	canvas.Scale(columnScale, columnScale)
	l.draw(draw.NewCanvas(canvas, l.width, l.height()))
	canvas.Pop()
	var out bytes.Buffer
	if err := doc.Output(&out); err != nil {
		return nil, fmt.Errorf("encode PDF: %w", err)
	}
	return out.Bytes(), nil
}

// pdfCanvas draws in PDF's own coordinates, which are those of a vg.Canvas. gonum's canvas will not do:
// it stamps the time, knows only the letters of Windows-1252, and darkens translucent colours.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64
	fonts  map[string]bool
}

func (c *pdfCanvas) Push() { c.doc.TransformBegin() }

func (c *pdfCanvas) Pop() { c.doc.TransformEnd() }

func (c *pdfCanvas) Translate(by vg.Point) {
	c.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (c *pdfCanvas) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdfCanvas) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	c.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.doc.SetLineWidth(width.Points()) }

func (c *pdfCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	points := make([]float64, len(dashes))
	for i, dash := range dashes {
		points[i] = dash.Points()
	}
	c.doc.SetDashPattern(points, offset.Points())
}

func (c *pdfCanvas) SetColor(ink color.Color) {
	plain, _ := color.NRGBAModel.Convert(ink).(color.NRGBA)
	r, g, b := int(plain.R), int(plain.G), int(plain.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(plain.A)/math.MaxUint8, "Normal")
}

func (c *pdfCanvas) Stroke(path vg.Path) { c.paint(path, "S") }

func (c *pdfCanvas) Fill(path vg.Path) { c.paint(path, "f") }

func (c *pdfCanvas) paint(path vg.Path, operator string) {
	if len(path) == 0 {
		return
	}
	var out strings.Builder
	to := func(p vg.Point, operator string) { fmt.Fprintf(&out, "%.2f %.2f %s\n", p.X, p.Y, operator) }
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			to(part.Pos, "m")
		case vg.LineComp:
			to(part.Pos, "l")
		case vg.ArcComp:
			// The only arcs are symbols a few points wide, which a polygon draws well enough.
			const sides = 24
			for i := range sides + 1 {
				sin, cos := math.Sincos(part.Start + part.Angle*float64(i)/sides)
				to(part.Pos.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(part.Radius)), "l")
			}
		case vg.CloseComp:
			out.WriteString("h\n")
		default:
			c.doc.SetErrorf("a chart has no curves")
		}
	}
	c.doc.RawWriteStr(out.String() + operator)
}

// FillString embeds the letters that it uses, as publishers ask.
func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	name := face.Name()
	if !c.fonts[name] {
		c.fonts[name] = true
		var source bytes.Buffer
		if _, err := face.Face.WriteSourceTo(nil, &source); err != nil {
			c.doc.SetError(err)
			return
		}
		c.doc.AddUTF8FontFromBytes(name, "", source.Bytes())
	}
	c.doc.SetFont(name, "", face.Font.Size.Points())
	c.doc.Text(at.X.Points(), c.height-at.Y.Points(), text) // fpdf counts from the top.
}

func (c *pdfCanvas) DrawImage(vg.Rectangle, image.Image) { c.doc.SetErrorf("a chart has no images") }
