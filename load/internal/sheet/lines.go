package sheet

import (
	"bytes"
	"io"

	"github.com/ksim/ksim/internal/input"
)

const (
	maxMiB       = 1024
	maxLines     = 5_000_000
	maxLineBytes = 1 << 20
)

var bounds = input.Bounds{
	MiB: maxMiB, Advice: "keep fewer rows or columns",
	Filter: func(text io.Reader) io.Reader { return &lineLimits{r: &newlines{r: text}} },
}

// lineLimits fails at too many lines, or at a line that is too long.
type lineLimits struct {
	r                io.Reader
	lines, lineBytes int
}

func (l *lineLimits) Read(p []byte) (int, error) {
	n, err := l.r.Read(p[:min(len(p), maxLineBytes)])
	text := p[:n]
	ends := bytes.Count(text, []byte{'\n'})
	first, _, _ := bytes.Cut(text, []byte{'\n'})
	l.lineBytes += len(first)
	if l.lineBytes > maxLineBytes {
		const problem = "the line is longer than 1 MiB, which is the most for a trace; give each row a line of its own"
		return 0, &input.Error{Line: l.lines + 1, Problem: problem}
	}
	if ends > 0 {
		l.lineBytes = n - 1 - bytes.LastIndexByte(text, '\n')
	}
	l.lines += ends
	if l.lines+min(l.lineBytes, 1) > maxLines { // A line that has begun counts too.
		return 0, input.Errorf("the file has more than %d lines, which is the most for a trace; "+
			"keep a shorter period", maxLines)
	}
	return n, err
}

// rowLimit keeps an unclosed quotation mark from making one row of a whole file.
type rowLimit struct {
	r io.Reader
	// rowBytes is zeroed by the Reader at each row.
	rowBytes int
}

func (l *rowLimit) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	l.rowBytes += n - bytes.Count(p[:n], []byte{'\n'})
	if l.rowBytes > 2*maxLineBytes {
		return 0, errQuote
	}
	return n, err
}

// newlines turns CR LF, and the lone CR of old Mac exports, into LF.
type newlines struct {
	r       io.Reader
	afterCR bool
}

func (n *newlines) Read(p []byte) (int, error) {
	read, err := n.r.Read(p)
	if !n.afterCR && bytes.IndexByte(p[:read], '\r') < 0 {
		return read, err
	}
	kept := p[:0]
	for _, b := range p[:read] {
		switch {
		case b == '\r':
			kept = append(kept, '\n')
		case b != '\n' || !n.afterCR:
			kept = append(kept, b)
		}
		n.afterCR = b == '\r'
	}
	return len(kept), err
}
