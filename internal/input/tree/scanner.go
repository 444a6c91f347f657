package tree

import "strings"

// scanner steps through the text of a document and counts its lines. It finds where keys and
// values end, and does not judge what is in them.
type scanner struct {
	text   string
	offset int
	line   int
}

func (s *scanner) rest() string { return s.text[s.offset:] }

func (s *scanner) atEnd() bool { return s.offset == len(s.text) }

// at reports whether the given text comes next.
func (s *scanner) at(text string) bool { return strings.HasPrefix(s.rest(), text) }

// take steps over n bytes, and returns them.
func (s *scanner) take(n int) string {
	taken := s.rest()[:n]
	s.offset += n
	s.line += strings.Count(taken, "\n")
	return taken
}

// takeWhile steps over the bytes that match, and returns them.
func (s *scanner) takeWhile(match func(byte) bool) string {
	rest := s.rest()
	n := 0
	for n < len(rest) && match(rest[n]) {
		n++
	}
	return s.take(n)
}

// skipSpaces stays within the line.
func (s *scanner) skipSpaces() {
	s.takeWhile(func(c byte) bool { return c == ' ' || c == '\t' })
}

// skipBlanks steps over spaces, comments and the ends of lines.
func (s *scanner) skipBlanks() {
	for {
		s.takeWhile(func(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' })
		if !s.at("#") {
			return
		}
		s.takeWhile(func(c byte) bool { return c != '\n' })
	}
}

// bareKey returns a key that needs no quotes.
func (s *scanner) bareKey() string {
	return s.takeWhile(func(c byte) bool {
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
	})
}

// bareValue returns a number, boolean or date. A date may have a space in it.
func (s *scanner) bareValue() string {
	value := s.takeWhile(func(c byte) bool { return strings.IndexByte(",]}#\r\n", c) < 0 })
	return strings.TrimRight(value, " \t")
}

// openingQuote returns the quotes that start a string here, or "" if none does.
func (s *scanner) openingQuote() string {
	for _, quote := range [...]string{`"""`, `'''`, `"`, `'`} {
		if s.at(quote) {
			return quote
		}
	}
	return ""
}

// quoted returns the string that starts here, with its quotes. If the string is never closed,
// quoted goes as far as it could reach, and reports false.
func (s *scanner) quoted(quote string) (text string, closed bool) {
	rest := s.rest()
	multiline := len(quote) > 1
	for end := len(quote); end < len(rest); end++ {
		switch {
		case rest[end] == '\\' && quote[0] == '"':
			end++
		case rest[end] == '\n' && !multiline:
			return s.take(end), false
		case rest[end] == quote[0] && strings.HasPrefix(rest[end:], quote):
			end += len(quote)
			// The content of a multi-line string may itself end with quotes.
			for multiline && end < len(rest) && rest[end] == quote[0] {
				end++
			}
			return s.take(end), true
		}
	}
	return s.take(len(rest)), false
}
