package tree

import (
	"errors"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/ksim/ksim/internal/input"
)

const notTOML = "not valid TOML: "

// Parse reads a UTF-8 document. Its nodes get the File and Dir of origin.
//
// The library decides whether the syntax is valid, and what each value is. An outline of the
// text adds what the library does not tell: the line of each value, and how it was spelled.
func Parse(data []byte, origin Pos) (*Node, error) {
	text := string(data)
	root, stop := outline(text, origin)
	if stop != nil {
		return nil, firstMistake(text, origin.File, stop)
	}
	values, err := decode(text)
	if err != nil {
		return nil, syntaxError(text, origin.File, err)
	}
	root.fill(values)
	return root, nil
}

// ParseValue reads text as one TOML value, or else as a plain string. Every node
// of it is placed at pos.
func ParseValue(text string, pos Pos) *Node {
	plain := &Node{Kind: String, Pos: pos, Text: text}
	document := "v = " + text
	root, stop := outline(document, pos)
	if stop != nil || len(root.keys) != 1 {
		return plain
	}
	values, err := decode(document)
	if err != nil {
		return plain
	}
	root.fill(values)
	value := root.Get("v")
	value.place(pos)
	if value.Kind != Table && value.Kind != Array && value.Kind != String {
		value.Typed = text
	}
	return value
}

func (n *Node) place(pos Pos) {
	n.Pos = pos
	for _, item := range n.Items {
		item.place(pos)
	}
	for _, key := range n.keys {
		n.fields[key].place(pos)
	}
}

func decode(text string) (map[string]any, error) {
	var root any // The library would copy its tables into a map, but hands them to an interface as they are.
	_, err := toml.Decode(text, &root)
	table, _ := root.(map[string]any)
	return table, err
}

// decodeScalar returns the value that is spelled as text, or nil if there is none.
func decodeScalar(text string) any {
	values, _ := decode("v = " + text)
	return values["v"]
}

// fill gives each scalar of an outline its kind, and each string its content, from the decoded value.
func (n *Node) fill(value any) {
	switch n.Kind {
	case Table:
		table, _ := value.(map[string]any)
		for _, key := range n.keys {
			n.fields[key].fill(table[key])
		}
	case Array:
		for i, item := range n.Items {
			item.fill(itemOf(value, i))
		}
	default:
		n.fillScalar(value)
	}
}

func (n *Node) fillScalar(value any) {
	if value == nil {
		// The library loses a.b in "a.b = 1, a.c = 2" if a was an array in an earlier [[table]].
		value = decodeScalar(n.Text)
	}
	switch value := value.(type) {
	case string:
		n.Kind = String
		n.Text = value
	case int64:
		n.Kind = Integer
	case float64:
		n.Kind = Float
	case bool:
		n.Kind = Bool
	case time.Time:
		n.Kind = Date
	}
}

// itemOf returns an item of a decoded array, or nil if there is none.
func itemOf(array any, i int) any {
	if values, ok := array.([]any); ok && i < len(values) {
		return values[i]
	}
	if tables, ok := array.([]map[string]any); ok && i < len(tables) {
		return tables[i]
	}
	return nil
}

// firstMistake explains why an outline stopped. The library may know of an earlier mistake,
// and has better words for one of syntax.
func firstMistake(text, file string, stop *stop) *input.Error {
	own := &input.Error{File: file, Line: stop.line, Key: stop.key, Problem: stop.problem}
	if stop.reason == pastLimit {
		return own
	}
	// What follows the stop was not checked against the limits, so the library sees little of it.
	const lookahead = 100
	checked := text[:min(len(text), stop.offset+lookahead)]
	if _, err := decode(checked); err != nil {
		found := syntaxError(text, file, err)
		if found.Line < stop.line || found.Line == stop.line && stop.reason == badSyntax {
			return found
		}
	}
	return own
}

// syntaxError places an error of the library, and adds what may have caused it.
func syntaxError(text, file string, err error) *input.Error {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return &input.Error{File: file, Problem: notTOML + err.Error()}
	}
	// The library's own line is one off for some mistakes at the end of a line, so go by the last
	// byte that it read. It stops short of a control character.
	offset := parseErr.Position.Start + parseErr.Position.Len - 1
	if strings.Contains(parseErr.Message, "control characters") {
		offset++
	}
	before := text[:max(0, min(offset, len(text)-1))]
	line, _, _ := strings.Cut(text[strings.LastIndexByte(before, '\n')+1:], "\n")
	hint := input.TOMLHints([]byte(strings.TrimSpace(line)))
	if isBareWord := strings.HasPrefix(parseErr.Message, `expected value but found "`); isBareWord && hint == "" {
		hint = "; text needs quotes, and true and false are in lower case"
	}
	return &input.Error{
		File:    file,
		Line:    strings.Count(before, "\n") + 1,
		Problem: notTOML + plainWords.Replace(parseErr.Message) + hint,
	}
}

// plainWords rewords the library's terms, and keeps a message on one line.
var plainWords = strings.NewReplacer(
	`'\n' instead`, "the end of the line",
	`'\r' instead`, "the end of the line",
	`'\x00' instead`, "the end of the file",
	"unexpected '=': key name appears blank", "expected a key",
	"unexpected EOF", "unexpected end of the file",
	"a top-level item to end with a newline, comment, or EOF", "the end of the line",
	"strings cannot contain newlines", "the line ends before the closing quote",
	"\n", "",
	"\r", "",
)
