package document

import (
	"errors"
	"io"
	"slices"
)

// Limits bound a piece of a text, which is what is held in memory at once.
type Limits struct {
	Bytes int
	// Values bounds the tree of a piece, which takes many times the memory of its text.
	Values int
	Depth  int
	// Aliased bounds the values that the aliases of the whole text stand for.
	Aliased int
}

// Stream is a text that is read as it is needed, and forgotten once it is passed.
type Stream struct {
	from   io.Reader
	limits Limits
	// ahead is what has been read and not passed. It lies in buffer, and begins in that line.
	buffer, ahead []byte
	line          int
	// err is why no more can be read.
	err error
	// read counts the bytes so far, and pieceStart those before the present piece. values counts the JSON values of that.
	read, pieceStart int64
	values           int
}

// NewStream reads nothing yet.
func NewStream(from io.Reader, limits Limits) *Stream {
	return &Stream{from: from, limits: limits, line: 1}
}

// Line returns the line that the next byte is in.
func (s *Stream) Line() int { return s.line }

// Err returns what has made the text end early, if anything has.
func (s *Stream) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// BeginPiece counts against the limits afresh.
func (s *Stream) BeginPiece() {
	s.pieceStart = s.read - int64(len(s.ahead))
	s.values = 0
}

// fill reads more, and reports whether there was any.
func (s *Stream) fill() bool {
	const leastBuffer, usualBuffer = 4 << 10, 1 << 20
	if s.err == nil && s.read-s.pieceStart > int64(s.limits.Bytes) {
		s.err = &Error{Problem: TooLarge, Line: s.line}
	}
	if s.err != nil {
		return false
	}
	if len(s.ahead) == cap(s.ahead) {
		if 2*len(s.ahead) >= len(s.buffer) || len(s.buffer) < usualBuffer {
			s.buffer = make([]byte, max(leastBuffer, 2*len(s.buffer)))
		}
		s.ahead = s.buffer[:copy(s.buffer, s.ahead)]
	}
	var n int
	n, s.err = io.ReadAtLeast(s.from, s.ahead[len(s.ahead):cap(s.ahead)], 1)
	s.ahead = s.ahead[:len(s.ahead)+n]
	s.read += int64(n)
	return n > 0
}

// Peek returns the next n bytes, or as many as there are. They are valid until more is read.
func (s *Stream) Peek(n int) []byte {
	for len(s.ahead) < n {
		if !s.fill() {
			break
		}
	}
	return slices.Clip(s.ahead[:min(n, len(s.ahead))])
}

// PeekLine returns the rest of the line, with its LF, CRLF or CR. It is empty at the end of the text.
func (s *Stream) PeekLine() []byte {
	for from := 0; ; {
		for i, c := range s.ahead[from:] {
			if c == '\n' {
				return s.ahead[:from+i+1]
			}
			if c == '\r' {
				line := s.Peek(from + i + 2)
				if line[len(line)-1] != '\n' {
					line = line[:from+i+1]
				}
				return line
			}
		}
		from = len(s.ahead)
		if !s.fill() {
			return s.ahead
		}
	}
}

// Skip passes a line that PeekLine has returned, or the start of one.
func (s *Stream) Skip(text []byte) {
	s.ahead = s.ahead[len(text):]
	if EndsLine(text) {
		s.line++
	}
}

// EndsLine reports whether a text ends with a line break.
func EndsLine(text []byte) bool {
	return len(text) > 0 && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r')
}

// PeekPastIndent returns the first n bytes that follow any spaces and tabs, and those spaces and tabs.
func (s *Stream) PeekPastIndent(n int) (indent, text []byte) {
	width := 0
	for len(s.Peek(width+1)) > width && (s.ahead[width] == ' ' || s.ahead[width] == '\t') {
		width++
	}
	text = s.Peek(width + n)
	return text[:width], text[width:]
}
