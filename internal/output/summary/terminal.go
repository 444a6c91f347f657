package summary

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"
)

// width is that of the narrowest terminal.
const width = 80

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
	indent := strings.Repeat(" ", len(lead))
	line := lead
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

// titled wraps text beside a title, and leaves both out if there is no text.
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
	_ = table.Flush() // A Builder never fails.
	return b.String()
}

var plainWord = regexp.MustCompile(`^[\w.=+/-]+$`)

// SetFlags spells overrides so that they can be pasted into a shell.
func SetFlags(sets []string) string {
	var flags []string
	for _, set := range sets {
		if !plainWord.MatchString(set) {
			set = "'" + strings.ReplaceAll(set, "'", `'\''`) + "'"
		}
		flags = append(flags, "--set "+set)
	}
	return strings.Join(flags, " ")
}
