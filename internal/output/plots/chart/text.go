package chart

import (
	"image/color"
	"math"
	"slices"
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

// write draws one printable line that starts at a point and is centred on it in height.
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

// breakAfter lists the marks after which a long name may be broken.
const breakAfter = "._/-,="

// paragraph is a text, broken into printable lines.
type paragraph struct {
	style text.Style
	lines []string
}

// wrap breaks s into lines no wider than width: at spaces if it can, or else after punctuation, or else anywhere.
func wrap(style text.Style, s string, width vg.Length) paragraph {
	// This is longer than any namespace and name in Kubernetes, with a caption around them.
	const mostRunes = 500
	rest := []rune(printable(style, s))
	if len(rest) > mostRunes {
		// The middle goes, because generated names tend to differ at their ends.
		rest = slices.Concat(rest[:mostRunes/2], []rune("…"), rest[len(rest)-mostRunes/2:])
	}
	p := paragraph{style: style}
	for len(rest) > 0 {
		n := len(rest)
		if style.Width(string(rest)) > width {
			fitting := sort.Search(n, func(i int) bool { return style.Width(string(rest[:i+1])) > width })
			n = lineEnd(rest, fitting)
		}
		p.lines = append(p.lines, strings.TrimRight(string(rest[:n]), " "))
		rest = rest[n:]
	}
	return p
}

// lineEnd returns how many runes go on a line that has room for only some of them.
func lineEnd(runes []rune, fitting int) int {
	for n := fitting; n > 0; n-- {
		if runes[n] == ' ' {
			return n + 1
		}
	}
	for n := fitting; n > 1; n-- {
		if strings.ContainsRune(breakAfter, runes[n-1]) {
			return n
		}
	}
	return max(fitting, 1)
}

func (p paragraph) leading() vg.Length { return 1.2 * p.style.Font.Size }

func (p paragraph) height() vg.Length { return vg.Length(len(p.lines)) * p.leading() }

func (p paragraph) width() vg.Length {
	var widest vg.Length
	for _, line := range p.lines {
		widest = max(widest, p.style.Width(line))
	}
	return widest
}

// The alignments say what part of each line lies before the point at which a paragraph is drawn.
const (
	alignStart  = 0
	alignMiddle = 0.5
	alignEnd    = 1
)

// draw writes the lines from a point downwards.
func (p paragraph) draw(c draw.Canvas, top vg.Point, align vg.Length) {
	for i, line := range p.lines {
		write(c, p.style, top.Sub(vg.Point{X: align * p.style.Width(line), Y: (vg.Length(i) + 0.5) * p.leading()}), line)
	}
}

// drawUpright writes lines that run upwards, from a point to the right.
func (p paragraph) drawUpright(c draw.Canvas, left vg.Point, align vg.Length) {
	c.Push()
	defer c.Pop()
	c.Translate(left)
	c.Rotate(math.Pi / 2)
	p.draw(c, vg.Point{}, align)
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
