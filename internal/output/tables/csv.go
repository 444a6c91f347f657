package tables

import (
	"io"
	"math"
	"strconv"
	"strings"
)

const flushBytes = 64 << 10

// csvWriter formats cells straight into its buffer. encoding/csv would need a
// string for each, and so dozens of allocations a pod.
type csvWriter[R any] struct {
	w       io.Writer
	columns []column[R]
	buf     []byte
	err     error
}

func newCSV[R any](w io.Writer, columns []column[R]) *csvWriter[R] {
	buf := make([]byte, 0, 2*flushBytes)
	for _, c := range columns {
		buf = append(appendText(buf, c.name), ',')
	}
	buf[len(buf)-1] = '\n'
	return &csvWriter[R]{w: w, columns: columns, buf: buf}
}

func (t *csvWriter[R]) write(row R) error {
	buf := t.buf
	for i := range t.columns {
		switch c := &t.columns[i]; c.kind {
		case kindText:
			buf = appendText(buf, c.text(row))
		case kindBool:
			buf = strconv.AppendBool(buf, c.boolean(row))
		case kindInteger:
			buf = strconv.AppendInt(buf, c.integer(row), 10)
		case kindNumber:
			buf = appendNumber(buf, c.number(row))
		case kindSeconds:
			buf = appendSeconds(buf, c.seconds(row))
		}
		buf = append(buf, ',')
	}
	buf[len(buf)-1] = '\n'
	t.buf = buf
	if len(buf) >= flushBytes {
		return t.flush()
	}
	return t.err
}

func (t *csvWriter[R]) flush() error {
	if t.err == nil {
		_, t.err = t.w.Write(t.buf)
	}
	t.buf = t.buf[:0]
	return t.err
}

func (t *csvWriter[R]) finish() error { return t.flush() }

// Semicolons and tabs are quoted too, as some spreadsheets split on them.
var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true}

// appendText quotes a cell if it must. An apostrophe keeps a spreadsheet from running it as a formula.
func appendText(buf []byte, s string) []byte {
	quoted := false
	for i := 0; i < len(s) && !quoted; i++ {
		quoted = needsQuotes[s[i]]
	}
	if quoted {
		buf = append(buf, '"')
	}
	if looksLikeFormula(s) {
		buf = append(buf, '\'')
	}
	if !quoted {
		return append(buf, s...)
	}
	for {
		before, after, found := strings.Cut(s, `"`)
		buf = append(buf, before...)
		if !found {
			return append(buf, '"')
		}
		buf = append(buf, '"', '"')
		s = after
	}
}

func looksLikeFormula(s string) bool {
	for i := range len(s) {
		switch s[i] {
		case '=', '+', '-', '@':
			return true
		case ' ', '\t', '\r', '\n': // A spreadsheet may trim these first.
		default:
			return false
		}
	}
	return false
}

func appendNumber(buf []byte, x float64) []byte {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return buf
	case x == 0: // Negative zero too.
		return append(buf, '0')
	}
	return strconv.AppendFloat(buf, x, 'f', -1, 64)
}

// appendSeconds prints up to six decimals, with no zeros at the end. Most of a
// pod's cells come through here, and most of those are zero.
func appendSeconds(buf []byte, t micros) []byte {
	if t == 0 {
		return append(buf, '0')
	}
	return appendNonzeroSeconds(buf, t)
}

func appendNonzeroSeconds(buf []byte, t micros) []byte {
	if t < 0 {
		return buf
	}
	whole, fraction := uint64(t)/1e6, uint64(t)%1e6
	if whole < 10 {
		buf = append(buf, '0'+byte(whole))
	} else {
		buf = strconv.AppendUint(buf, whole, 10)
	}
	if fraction == 0 {
		return buf
	}
	a, b := &threeDigits[fraction/1000], &threeDigits[fraction%1000]
	buf = append(buf, '.', a[0], a[1], a[2], b[0], b[1], b[2])
	for buf[len(buf)-1] == '0' {
		buf = buf[:len(buf)-1]
	}
	return buf
}

var threeDigits = func() (table [1000][3]byte) {
	for i := range table {
		table[i] = [3]byte{'0' + byte(i/100), '0' + byte(i/10%10), '0' + byte(i%10)}
	}
	return table
}()
