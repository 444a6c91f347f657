package chart

import (
	"image/color"
	"sort"
	"strconv"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	titleText   = sans(11, xfont.WeightBold, Ink)
	headingText = sans(9, xfont.WeightBold, Ink)
	bodyText    = sans(8.5, xfont.WeightNormal, Ink)
	mutedText   = sans(8.5, xfont.WeightNormal, Grey)
)

func sans(size vg.Length, weight xfont.Weight, ink color.Color) text.Style {
	return text.Style{
		Color:   ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight, Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// write draws one fitted line that starts at a point and is centred on it in height.
func write(c draw.Canvas, style text.Style, at vg.Point, line string) {
	if line == "" {
		return
	}
	c.SetColor(style.Color)
	at.Y -= 0.34 * style.Font.Size // The baseline lies half a capital's height below the middle.
	c.FillString(font.DefaultCache.Lookup(style.Font, style.Font.Size), at, line)
}

// writeOver is write on a white ground, for text that lines may cross.
func writeOver(c draw.Canvas, style text.Style, at vg.Point, line string) {
	if line == "" {
		return
	}
	Fill{Color: color.White}.paint(c, corners(vg.Rectangle{
		Min: at.Add(vg.Point{X: -1, Y: -5}),
		Max: at.Add(vg.Point{X: style.Width(line) + 1, Y: 5}),
	}))
	write(c, style, at, line)
}

// fit makes s one printable line no wider than width. It cuts out the middle,
// because generated names tend to differ at their ends.
func fit(style text.Style, s string, width vg.Length) string {
	// No page has room for this many, and measuring a longer text only costs time.
	const mostRunes = 400
	runes := []rune(printable(style, s))
	if len(runes) <= mostRunes && style.Width(string(runes)) <= width {
		return string(runes)
	}
	cut := func(n int) string { return string(runes[:n]) + "…" + string(runes[len(runes)-n:]) }
	kept := sort.Search(min(len(runes), mostRunes)/2, func(n int) bool { return style.Width(cut(n+1)) > width })
	return cut(kept)
}

// printable spells control characters, and those that the font lacks, as escapes
// such as \n and \u65e5. Empty boxes would make different names look the same.
func printable(style text.Style, s string) string {
	face := font.DefaultCache.Lookup(style.Font, style.Font.Size).Face
	var out strings.Builder
	for _, r := range s {
		if glyph, err := face.GlyphIndex(nil, r); err == nil && glyph != 0 && unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
