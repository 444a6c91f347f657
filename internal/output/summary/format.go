package summary

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/ksim/ksim/sim/record"
)

// width is that of the narrowest terminal.
const width = 80

// Count spells a whole number with its thousands marked.
func Count(n float64) string { return message.NewPrinter(language.English).Sprintf("%.0f", n) }

// Seconds spells a time to three figures, in a unit that suits it.
func Seconds(s float64) string {
	switch {
	case s == 0:
		return "0 s"
	case s < 1:
		return Figure(s*1000) + " ms"
	case s < 120:
		return Figure(s) + " s"
	case s < 120*60:
		return Figure(s/60) + " min"
	case s < 48*3600:
		return Figure(s/3600) + " h"
	}
	return Figure(s/86400) + " days"
}

// Figure spells a number to three figures, or in full if it has more before the point.
func Figure(x float64) string {
	if math.Abs(x) >= 100 {
		return Count(x)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// Amount spells a value of a metric as Figure does, but bytes with a unit, and NaN as null.
func Amount(metric string, x float64) string {
	switch {
	case math.IsNaN(x):
		return "null"
	case strings.HasSuffix(metric, "_bytes"):
		return bytes(x)
	}
	return Figure(x)
}

// spell is Amount, for a value that may be a text.
func spell(metric string, v record.Value) string {
	if x, isNumber := v.Number(); isNumber {
		return Amount(metric, x)
	}
	return v.String()
}

func bytes(n float64) string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB", "PiB"} {
		if math.Abs(n) >= 1024 {
			n, unit = n/1024, larger
		}
	}
	return Figure(n) + " " + unit
}

func percent(share float64) string {
	if share > 0 && share < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func plural(n float64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Printable keeps a user's text from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// wrap breaks text into lines. The first begins with lead, and the rest are indented to match.
func wrap(lead, text string) string {
	var b strings.Builder
	line, indent := lead, strings.Repeat(" ", len(lead))
	for i, word := range strings.Fields(Printable(text)) {
		switch {
		case i == 0:
			line += word
		case len(line)+1+len(word) > width:
			b.WriteString(line + "\n")
			line = indent + word
		default:
			line += " " + word
		}
	}
	return b.String() + line + "\n"
}

func titled(title, text string) string {
	if text == "" {
		return ""
	}
	return wrap(fmt.Sprintf("%-12s", title), text)
}

// columns lays rows out as a table.
func columns(rows [][]string) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a Builder never fails
	return b.String()
}
