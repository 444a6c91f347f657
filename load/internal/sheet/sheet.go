// Package sheet streams a table of text, however a person or a spreadsheet saved
// it: gzipped or UTF-16, with any usual delimiter, decimal commas, empty rows or a
// title. What could be read in two ways is an error, never a guess.
package sheet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ksim/ksim/internal/input"
)

// File is a table that is yet to be read.
type File struct {
	io.Reader
	// Name is for messages.
	Name string
	// SkipBadRows skips and counts the rows that have a mistake. Without it, the first of them ends the reading.
	SkipBadRows bool
	// Header names the columns of a table that has no header of its own.
	Header []string
	// HeaderKey is the scenario's key for Header, if it has one. It is for messages.
	HeaderKey string
}

// Reader reads a table row by row. A caller reads a row's cells freely, keeps
// what it made of them if the row is still Good, and checks Err after the loop.
// No value may be trusted before then, as later rows settle what "1.234" means.
type Reader struct {
	file           string
	skip           bool
	text           *rowLimit
	split          splitter
	names          []string
	hasHeader      bool
	pointIsDecimal bool
	asked          []string
	width          int // of the first row
	headerKey      string
	// report is nil unless a program such as sacct printed the table.
	report *Report

	cells []string
	line  int
	// bad is the first mistake in the current row, and err is what ended the reading.
	bad *input.Error
	err error
	// marks takes in rowMarks only if the row turns out good.
	marks, rowMarks decimalMarks
	tally           Tally
}

// Tally accounts for a table's rows. Empty rows and comments are not among them.
type Tally struct {
	Rows, Skipped int
	// Mistakes holds those of the first few rows that were skipped.
	Mistakes []*input.Error
}

// Column is a column that the table may or may not have.
type Column struct {
	name  string
	index int
	// scale multiplies its numbers, unless it is nil.
	scale *big.Rat
}

// Exists reports whether the header names the column. If not, its cells are empty.
func (c Column) Exists() bool { return c.index >= 0 }

// Name is the column's name, in lower case with underscores.
func (c Column) Name() string { return c.name }

// NewReader finds the header that has the required columns. Names match whatever
// their letter case, and whatever stands between their words.
func NewReader(f File, required ...string) (*Reader, error) {
	return NewReportReader(f, nil, required...)
}

// NewReportReader is NewReader for a table that may also be as a program printed it.
func NewReportReader(f File, report *Report, required ...string) (*Reader, error) {
	s, err := newReader(f)
	if err != nil {
		return nil, err
	}
	s.hasHeader = true
	s.report = report
	if f.Header != nil {
		return s, s.takeHeader(bufio.NewReader(s.text), f.Header, required)
	}
	return s, s.findHeader(bufio.NewReader(s.text), required)
}

// NewWordReader reads a table that has no header, and spaces between its cells.
func NewWordReader(f File, comment string, columns []string) (*Reader, error) {
	s, err := newReader(f)
	if err != nil {
		return nil, err
	}
	s.names = columns
	s.split = splitAtSpaces(bufio.NewReader(s.text), comment)
	s.pointIsDecimal = true
	return s, nil
}

func newReader(f File) (*Reader, error) {
	text, _, err := bounds.Open(f.Reader)
	if err != nil {
		return nil, input.Unreadable(f.Name, err)
	}
	return &Reader{file: f.Name, skip: f.SkipBadRows, text: &rowLimit{r: text}, headerKey: f.HeaderKey}, nil
}

// Column looks a column up. No table has a column with an empty name.
func (s *Reader) Column(name string) Column {
	name = normalise(name)
	if name == "" {
		return Column{index: -1}
	}
	c := Column{name: name, index: slices.Index(s.names, name)}
	if slices.Contains(s.names[c.index+1:], name) {
		s.Failf(c, "the header has this column twice; remove one")
	}
	s.asked = append(s.asked, name)
	return c
}

// Unused lists the named columns that were never looked up.
func (s *Reader) Unused() []string {
	return slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
		return name == "" || slices.Contains(s.asked, name)
	})
}

// Next moves to the next row that is not empty, and has the right shape.
func (s *Reader) Next() bool {
	for {
		s.endRow()
		if s.err != nil {
			return false
		}
		var err error
		s.text.rowBytes = 0
		s.cells, s.line, err = s.split()
		switch {
		case errors.Is(err, io.EOF):
			s.err = s.checkWhole()
			return false
		case errors.Is(err, errQuoteInLine):
			s.tally.Rows++
			s.Failf(Column{}, "%v", err)
			continue
		case err != nil:
			s.err = s.place(err)
			return false
		}
		filled := s.trimCells()
		if filled == 0 {
			continue
		}
		s.tally.Rows++
		s.checkShape(filled)
		if s.Good() && s.err == nil {
			return true
		}
	}
}

// trimCells removes the space around each cell, and counts the cells up to the last that is not empty.
func (s *Reader) trimCells() (filled int) {
	for i, cell := range s.cells {
		s.cells[i] = strings.TrimSpace(cell)
		if s.cells[i] != "" {
			filled = i + 1
		}
	}
	return filled
}

// endRow accepts the current row, skips it, or ends the reading with its mistake.
func (s *Reader) endRow() {
	const mostMistakes = 3
	switch inHeader := s.tally.Rows == 0; {
	case s.bad == nil:
		s.marks = s.rowMarks
	case inHeader:
		s.err = s.bad
	case !s.skip:
		s.bad.Problem += ". Or set skip_bad_rows = true"
		s.err = s.bad
	default:
		s.tally.Skipped++
		if s.tally.Skipped <= mostMistakes {
			s.tally.Mistakes = append(s.tally.Mistakes, s.bad)
		}
	}
	s.bad = nil
	s.rowMarks = s.marks
}

// checkWhole returns what is wrong with a table that was read to its end.
func (s *Reader) checkWhole() error {
	switch {
	case s.tally.Rows == 0 && s.hasHeader:
		return &input.Error{File: s.file, Problem: "the list has a header but no rows"}
	case s.tally.Rows == 0:
		return &input.Error{File: s.file, Problem: "the file has no rows"}
	case s.tally.Skipped == s.tally.Rows:
		first := s.tally.Mistakes[0]
		first.Problem += ". All the other rows are bad too"
		return first
	}
	return s.marks.unsettled()
}

// checkShape refuses a row whose cells may have slipped, or that is no record.
func (s *Reader) checkShape(filled int) {
	advice := "give every row all its cells, and quote those that hold the delimiter"
	if s.report != nil {
		advice = s.report.Advice
	}
	switch {
	case !s.hasHeader && filled != len(s.names):
		s.Failf(Column{}, "the row has %d fields; it needs %d, with spaces between them", filled, len(s.names))
	case filled > len(s.names) || slices.ContainsFunc(s.names[min(len(s.cells), len(s.names)):], isNamed):
		s.Failf(Column{}, "the row has %d cells, but the header has %d; %s", len(s.cells), len(s.names), advice)
	case s.width != 0 && len(s.cells) != s.width:
		s.Failf(Column{}, "the row has %d cells, but the first has %d; %s", len(s.cells), s.width, advice)
		if len(s.cells) == len(s.names) { // The first row was the bad one, and it is too late to skip that.
			s.err = s.bad
			s.bad = nil
		}
	case isOneOf(s.cells[0], "total", "totals", "grand total", "subtotal", "sum"):
		s.Failf(Column{}, "%q seems to begin a row of totals; remove the row, or rename it", s.cells[0])
	default:
		s.width = len(s.cells)
	}
}

func isNamed(name string) bool { return name != "" }

func isOneOf(cell string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(cell, word) })
}

// Line returns the number of the current row's line in the file.
func (s *Reader) Line() int { return s.line }

// Text returns a cell, with no space around it.
func (s *Reader) Text(c Column) string {
	if !c.Exists() {
		return ""
	}
	cell := s.cells[c.index]
	if !utf8.ValidString(cell) {
		s.Failf(c, input.NotUTF8)
	}
	return cell
}

// Empty reports whether a cell is empty, or holds what pandas, R or a database writes for that.
func (s *Reader) Empty(c Column) bool {
	return isOneOf(s.Text(c), "", "NA", "N/A", "<NA>", "NaN", "null", "None", `\N`)
}

// Failf records a mistake in a cell of the current row, or before the first row in the header.
func (s *Reader) Failf(c Column, format string, args ...any) {
	if s.bad == nil {
		s.bad = s.Errorf(c, format, args...)
	}
}

// Advise adds a way out to the current row's mistake, if that is in the given column.
func (s *Reader) Advise(c Column, advice string) {
	if s.bad != nil && s.bad.Key == c.name {
		s.bad.Problem += ". " + advice
	}
}

// Stop ends the reading with a mistake in the table as a whole, which no skipping of rows can mend.
func (s *Reader) Stop(format string, args ...any) { s.err = input.Errorf(format, args...).In(s.file) }

// StopAt is Stop for a mistake that shows in a cell of the current row.
func (s *Reader) StopAt(c Column, format string, args ...any) { s.err = s.Errorf(c, format, args...) }

// Good reports whether the current row has no mistake so far.
func (s *Reader) Good() bool { return s.bad == nil }

// Err returns what ended the reading early. A mistake in the file is an *input.Error.
func (s *Reader) Err() error { return s.err }

// Tally accounts for the rows so far.
func (s *Reader) Tally() Tally { return s.tally }

// Errorf places a message at a cell of the current row.
func (s *Reader) Errorf(c Column, format string, args ...any) *input.Error {
	return &input.Error{File: s.file, Line: s.line, Key: c.name, Problem: fmt.Sprintf(format, args...)}
}

// place adds the file to an error from reading it.
func (s *Reader) place(err error) error {
	if errors.Is(err, errQuote) {
		return s.Errorf(Column{}, "%v", err)
	}
	return input.Unreadable(s.file, err)
}
