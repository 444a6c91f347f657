package sheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

// A splitter returns the next row's cells, and its line. The cells last until the next call.
type splitter func() (cells []string, line int, err error)

var (
	// errQuote may have swallowed any number of rows, so reading cannot go on.
	errQuote = errors.New("a quotation mark is unclosed or out of place; " +
		"quote whole cells, and double the marks inside them")
	// errQuoteInLine spoils only one row.
	errQuoteInLine = errors.New(errQuote.Error())
)

func newCSV(r io.Reader, delimiter rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma = delimiter
	rows.FieldsPerRecord = -1
	rows.ReuseRecord = true
	rows.TrimLeadingSpace = delimiter != '\t' // It would swallow the tabs around empty cells.
	return rows
}

// splitAt reads what follows a header as CSV.
func splitAt(delimiter rune, text io.Reader, headerLine int) splitter {
	rows := newCSV(text, delimiter)
	last := headerLine
	return func() ([]string, int, error) {
		cells, err := rows.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			last = headerLine + bad.StartLine
			if bad.Line > bad.StartLine {
				return nil, last, errQuote
			}
			return nil, last, errQuoteInLine
		}
		if err != nil {
			return nil, last + 1, err
		}
		line, _ := rows.FieldPos(0)
		last = headerLine + line
		return cells, last, nil
	}
}

// splitLines reads a row from each of the lines that follow the given one.
func splitLines(text *bufio.Reader, number int, cells func(line string) []string) splitter {
	return func() ([]string, int, error) {
		number++
		line, err := text.ReadString('\n')
		if errors.Is(err, io.EOF) && line != "" {
			err = nil
		}
		return cells(line), number, err
	}
}

// splitAtSpaces reads lines of words, each up to its comment.
func splitAtSpaces(text *bufio.Reader, comment string) splitter {
	return splitLines(text, 0, func(line string) []string {
		line, _, _ = strings.Cut(line, comment)
		return strings.Fields(line)
	})
}
