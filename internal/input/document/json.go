package document

import (
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"math"
	"regexp"
	"unicode/utf8"
)

// JSON walks one JSON value, and stops at its end. The YAML parser cannot do this job: it refuses some of JSON's
// escapes, and reads on past the end of a value. The tokens of encoding/json have no lines, and are many times slower.
//
// Value takes the next value whole. To take a list or a mapping piece by piece instead, call Open,
// read its members for as long as there are More, and call Close. A key is read as a value is.
type JSON struct {
	text *Stream
	// open has the lists and mappings that are not closed yet.
	open []container
	// tokenLine is that of the latest token.
	tokenLine int
	// members gathers those of the values that are being read.
	members []*Node
	// store is where values go, and lent is the one that Borrow puts in its place.
	store, lent store
	// recent holds short strings by their hash, since keys and many values come again and again. Only Borrow makes it.
	recent []string
}

// store allocates in bulk.
type store struct {
	nodes   []Node
	content []*Node
}

// take returns n more items of a block, or of a larger one that replaces it.
func take[T any](block *[]T, n int) []T {
	if cap(*block)-len(*block) < n {
		*block = make([]T, 0, max(n, 16, min(2*cap(*block), 1<<14)))
	}
	from := len(*block)
	*block = (*block)[:from+n]
	return (*block)[from : from+n : from+n]
}

type container struct {
	closer  byte
	members int
}

// NewJSON walks the value that text begins with. It refuses one that is nested more than maxDepth deep.
func NewJSON(text []byte, firstLine, maxDepth int) *JSON {
	limits := Limits{Values: math.MaxInt, Depth: maxDepth}
	return (&Stream{ahead: text, line: firstLine, err: io.EOF, limits: limits}).JSON()
}

// JSON walks the value that comes next.
func (s *Stream) JSON() *JSON { return &JSON{text: s, tokenLine: s.line} }

// Line returns the line of the latest token.
func (j *JSON) Line() int { return j.tokenLine }

// Value reads the next value, with all that it holds. Numbers and booleans are kept as they were spelled.
func (j *JSON) Value() (*Node, error) {
	n, err := j.Open()
	if err != nil {
		return nil, err
	}
	return n, j.Finish(n)
}

// Borrow is Value for one that is needed only until the next Borrow, which reuses its memory. Its strings last.
func (j *JSON) Borrow() (*Node, error) {
	if j.recent == nil {
		j.recent = make([]string, 1<<12)
	}
	own := j.store
	j.store = store{j.lent.nodes[:0], j.lent.content[:0]}
	n, err := j.Value()
	j.lent = j.store
	j.store = own
	return n, err
}

// Finish reads the rest of the value that Open has just returned.
func (j *JSON) Finish(n *Node) error {
	if n.Kind == Scalar {
		return nil
	}
	first := len(j.members)
	for j.More() {
		member, err := j.Value()
		if err != nil {
			return err
		}
		j.members = append(j.members, member)
	}
	n.Content = take(&j.store.content, len(j.members)-first)
	copy(n.Content, j.members[first:])
	j.members = j.members[:first]
	return j.Close()
}

// Open reads a scalar, or only the opening bracket of a list or a mapping.
func (j *JSON) Open() (*Node, error) {
	s := j.text
	s.values++
	if len(j.open) > s.limits.Depth {
		return nil, &Error{Problem: TooDeep, Line: j.tokenLine}
	}
	if s.values > s.limits.Values {
		return nil, &Error{Problem: TooLarge, Line: j.tokenLine}
	}
	c, err := j.passSeparator()
	if err != nil {
		return nil, err
	}
	j.tokenLine = s.line
	n := j.newNode()
	switch c {
	case '{', '[':
		n.Kind = List
		closer := byte(']')
		if c == '{' {
			n.Kind = Mapping
			closer = '}'
		}
		j.open = append(j.open, container{closer: closer})
		s.ahead = s.ahead[1:]
		return n, nil
	case '"':
		return n, j.readString(n)
	}
	return n, j.readLiteral(n)
}

func (j *JSON) newNode() *Node {
	n := &take(&j.store.nodes, 1)[0]
	n.Kind, n.Line, n.Tag, n.Value, n.Content = Scalar, j.tokenLine, "", "", nil
	return n
}

var hashSeed = maphash.MakeSeed()

// stringOf returns a recent string with the same text, if it knows of one.
func (j *JSON) stringOf(text []byte) string {
	const longest = 64
	if j.recent == nil || len(text) > longest {
		return string(text)
	}
	known := &j.recent[maphash.Bytes(hashSeed, text)&uint64(len(j.recent)-1)]
	if *known != string(text) {
		*known = string(text)
	}
	return *known
}

// passSeparator passes the comma or colon that is due before a value, and returns the value's first byte.
func (j *JSON) passSeparator() (byte, error) {
	c, ok := j.next()
	isKey := false
	if len(j.open) > 0 && ok {
		in := &j.open[len(j.open)-1]
		isKey = in.closer == '}' && in.members%2 == 0
		in.members++
		if in.members > 1 {
			separator := byte(',')
			if in.closer == '}' && !isKey {
				separator = ':'
			}
			if c != separator {
				return 0, j.badSyntax()
			}
			j.text.ahead = j.text.ahead[1:]
			c, ok = j.next()
		}
	}
	switch {
	case !ok:
		return 0, j.cutShort()
	case isKey && c != '"':
		return 0, j.badSyntax()
	}
	return c, nil
}

// next passes white space, and returns the byte after it, if there is one.
func (j *JSON) next() (byte, bool) {
	s := j.text
	if len(s.ahead) > 0 && s.ahead[0] > ' ' {
		return s.ahead[0], true
	}
	for {
		text := s.ahead
		for i := 0; i < len(text); i++ {
			switch c := text[i]; c {
			case ' ', '\t', '\r':
			case '\n':
				s.line++
				for i+5 < len(text) && string(text[i+1:i+5]) == "    " { // Over half of what kubectl writes is indents.
					i += 4
				}
			default:
				s.ahead = text[i:]
				return c, true
			}
		}
		s.ahead = s.ahead[len(s.ahead):]
		if !s.fill() {
			return 0, false
		}
	}
}

func (j *JSON) readString(n *Node) error {
	s := j.text
	isPlain := true
	end := 1 + plainLength(s.ahead[1:])
	for {
		for end >= len(s.ahead) {
			if !s.fill() {
				return j.cutShort()
			}
		}
		c := s.ahead[end]
		end++
		if c == '"' {
			break
		}
		switch {
		case c < ' ':
			return j.badSyntax()
		case c == '\\':
			end++
			isPlain = false
		case c >= utf8.RuneSelf:
			isPlain = false
		}
	}
	quoted := s.ahead[:end]
	s.ahead = s.ahead[end:]
	n.Tag = stringTag
	if isPlain {
		n.Value = j.stringOf(quoted[1 : end-1])
	} else if json.Unmarshal(quoted, &n.Value) != nil {
		return j.badSyntax()
	}
	return nil
}

// plainLength counts the bytes at the start of a string that stand for themselves.
func plainLength(text []byte) int {
	for i, c := range text {
		if c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
			return i
		}
	}
	return len(text)
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// readLiteral reads a number, a boolean or null.
func (j *JSON) readLiteral(n *Node) error {
	s := j.text
	end := 0
	for len(s.Peek(end+1)) > end && isInLiteral(s.ahead[end]) {
		end++
	}
	if end == len(s.ahead) && len(j.open) > 0 {
		return j.cutShort()
	}
	text := j.stringOf(s.ahead[:end])
	s.ahead = s.ahead[end:]
	switch {
	case text == "null":
		n.Tag = nullTag
	case text == "true", text == "false", isPlainInteger(text), jsonNumber.MatchString(text):
		n.Value = text
	default:
		return j.badSyntax()
	}
	return nil
}

func isInLiteral(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || c == 'E' || c == '-' || c == '+' || c == '.'
}

// More reports whether the innermost open list or mapping has another member.
func (j *JSON) More() bool {
	c, ok := j.next()
	return ok && c != ']' && c != '}'
}

// Close reads the closing bracket of a list or a mapping that has no More.
func (j *JSON) Close() error {
	in := j.open[len(j.open)-1]
	j.open = j.open[:len(j.open)-1]
	switch c, ok := j.next(); {
	case !ok:
		return j.cutShort()
	case c != in.closer, c == '}' && in.members%2 == 1:
		return j.badSyntax()
	}
	j.text.ahead = j.text.ahead[1:]
	j.tokenLine = j.text.line
	return nil
}

func (j *JSON) badSyntax() error { return &Error{Problem: BadSyntax, Line: j.text.line} }

func (j *JSON) cutShort() error {
	if err := j.text.Err(); err != nil {
		return err
	}
	return &Error{Problem: CutShort, Line: j.tokenLine}
}

// SmallJSON takes the next value whole, if that is JSON and ends within n bytes. Otherwise it passes nothing.
// If all of those bytes are the start of a value, it returns neither a value nor an error.
func (s *Stream) SmallJSON(n int) (*Node, error) {
	start := s.Peek(n)
	trial := NewJSON(start, s.line, s.limits.Depth)
	value, err := trial.Value()
	if err == nil {
		s.ahead = s.ahead[len(start)-len(trial.text.ahead):]
		s.line = trial.text.line
		return value, nil
	}
	if bad, ok := errors.AsType[*Error](err); ok && bad.Problem == CutShort && len(start) == n {
		return nil, nil
	}
	return nil, err
}
