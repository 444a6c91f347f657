package sheet

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Report describes a table that a program prints, and in which it quotes nothing. Either | stands between
// the cells, or the columns are as wide as the dashes under the header. The outputs of several calls may
// follow each other, each with the same header.
type Report struct {
	// FreeText names the columns whose cells may hold a |.
	FreeText []string
	// Advice says how to have the program print a table that can be read.
	Advice string
}

var dashes = regexp.MustCompile(`-+`)

// reportLayout reports whether a line begins a table as its program printed it, and not as a spreadsheet saved it.
func (s *Reader) reportLayout(first string, rest *bufio.Reader) (layout, bool) {
	next, _ := rest.Peek(rest.Size()) // An error comes again when the rows are read.
	next, _, _ = bytes.Cut(next, []byte{'\n'})
	names := strings.Fields(first)
	var cells func(string) []string
	switch spans := dashes.FindAllIndex(next, -1); {
	case isRule(string(next)) && len(spans) == len(names) && len(names) > 1:
		cells = func(line string) []string { return cutColumns(line, spans) }
	case strings.Count(first, "|") > 1 && !strings.HasPrefix(first, `"`):
		names = strings.Split(first, "|")
		cells = func(line string) []string { return s.cutAtBars(line, len(names)) }
	default:
		return layout{}, false
	}
	return layout{names, func(rest *bufio.Reader) {
		s.pointIsDecimal = true
		header := strings.TrimSpace(first)
		if !slices.Equal(normaliseAll(names), s.names) {
			header = "" // The first line is a row.
		}
		s.split = splitLines(rest, s.line, func(line string) []string {
			if isRule(line) || strings.TrimSpace(line) == header {
				return nil
			}
			return cells(line)
		})
	}}, true
}

func isRule(line string) bool { return strings.Trim(line, "- \n") == "" }

// cutColumns cuts a line at the gaps between the dashes. If a cell runs over a gap, the line has just one cell.
func cutColumns(line string, spans [][]int) []string {
	line = strings.TrimRight(line, " \n")
	cells := make([]string, len(spans))
	for i, span := range spans {
		start, end := min(span[0], len(line)), min(span[1], len(line))
		if end < len(line) && line[end] != ' ' {
			return []string{line}
		}
		cells[i] = line[start:end]
	}
	return cells
}

// cutAtBars gives any surplus of cells to the column of free text, if there is just one.
func (s *Reader) cutAtBars(line string, width int) []string {
	cells := strings.Split(line, "|")
	surplus := len(cells) - width
	if surplus <= 0 {
		return cells
	}
	isFree := func(name string) bool { return slices.Contains(s.report.FreeText, name) }
	free := slices.IndexFunc(s.names, isFree)
	if free < 0 || slices.ContainsFunc(s.names[free+1:], isFree) {
		return cells
	}
	end := free + surplus + 1
	return slices.Replace(cells, free, end, strings.Join(cells[free:end], "|"))
}
