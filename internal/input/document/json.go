package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// JSON walks one JSON value, and stops at its end. The YAML parser cannot do this job: it refuses
// some of JSON's escapes, and reads on past the end of a value.
//
// Value takes the next value whole. To take a list or a mapping piece by piece instead, call Open,
// read its members for as long as there are More, and call Close. A key is read as a value is.
type JSON struct {
	text     []byte
	decoder  *json.Decoder
	maxDepth int
	// depth counts the lists and mappings that are open.
	depth int
	// offset is the end of the latest token, and line is the line that it ends on.
	offset, line int
}

// NewJSON walks the value that text begins with. It refuses one that is nested more than maxDepth deep.
func NewJSON(text []byte, firstLine, maxDepth int) *JSON {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return &JSON{text: text, decoder: decoder, maxDepth: maxDepth, line: firstLine}
}

// Line returns the line on which the latest token ends.
func (j *JSON) Line() int { return j.line }

// Rest returns the text after the latest token.
func (j *JSON) Rest() []byte { return j.text[j.offset:] }

// Value reads the next value, with all that it holds. Numbers and booleans are kept as they were spelled.
func (j *JSON) Value() (*Node, error) {
	n, err := j.Open()
	if err != nil || n.Kind == Scalar {
		return n, err
	}
	for j.More() {
		member, err := j.Value()
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, member)
	}
	return n, j.Close()
}

// Open reads a scalar, or only the opening bracket of a list or a mapping.
func (j *JSON) Open() (*Node, error) {
	if j.depth > j.maxDepth {
		return nil, &Error{Problem: TooDeep, Line: j.line}
	}
	token, err := j.token()
	if err != nil {
		return nil, err
	}
	n := &Node{Kind: Scalar, Line: j.line}
	switch token := token.(type) {
	case nil:
		n.Tag = nullTag
	case string:
		n.Tag = stringTag
		n.Value = token
	case json.Delim:
		j.depth++
		n.Kind = List
		if token == '{' {
			n.Kind = Mapping
		}
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, nil
}

// More reports whether the innermost open list or mapping has another member.
func (j *JSON) More() bool { return j.decoder.More() }

// Close reads the closing bracket of a list or a mapping that has no More.
func (j *JSON) Close() error {
	j.depth--
	_, err := j.token()
	return err
}

func (j *JSON) token() (json.Token, error) {
	token, err := j.decoder.Token()
	end := int(j.decoder.InputOffset())
	j.line += bytes.Count(j.text[j.offset:end], []byte("\n"))
	j.offset = end
	switch {
	case err == nil:
		return token, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, &Error{Problem: CutShort, Line: j.line}
	}
	return nil, &Error{Problem: BadSyntax, Line: j.line}
}
