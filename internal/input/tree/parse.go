package tree

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ksim/ksim/internal/input"
)

const (
	maxDepth = 64
	// maxKeys bounds one table, since Unmarshal takes time with the square of their number.
	maxKeys = 10_000
)

// Parse reads a UTF-8 document. Its nodes get the File and Dir of origin.
func Parse(data []byte, origin Pos) (*Node, error) {
	b := builder{origin: origin}
	for offset, c := range data {
		if c == '\n' {
			b.lineEnds = append(b.lineEnds, offset)
		}
	}
	root := &Node{Pos: origin}
	current := level{root, 0}
	var parser unstable.Parser
	for parser.Reset(data); b.refusal == nil && parser.NextExpression(); {
		if expr := parser.Expression(); expr.Kind == unstable.KeyValue {
			b.assign(current, expr)
		} else {
			current = b.open(root, expr)
		}
	}
	if b.refusal != nil {
		return nil, b.refusal
	}
	// The syntax tree knows order and lines, but only Unmarshal checks the
	// rules beyond syntax, such as that no key is given twice.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		return nil, b.explain(err, data)
	}
	return root, nil
}

func (b *builder) explain(err error, data []byte) error {
	problem := &input.Error{File: b.origin.File, Problem: "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		problem.Line, _ = decodeErr.Position()
		problem.Key = JoinPath(decodeErr.Key())
		if before := problem.Line - 2; before >= 0 && before < len(b.lineEnds) {
			data = data[b.lineEnds[before]+1:]
		}
		line, _, _ := bytes.Cut(data, []byte("\n"))
		problem.Problem += input.TOMLHints(bytes.TrimSpace(line))
	}
	return problem
}

// ParseValue reads text as one TOML value, or else as a plain string. Every node
// of it is placed at pos.
func ParseValue(text string, pos Pos) *Node {
	doc, err := Parse([]byte("v = "+text), pos)
	if err != nil || len(doc.keys) != 1 {
		return &Node{Kind: String, Pos: pos, Text: text}
	}
	value := doc.Get("v")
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

// builder turns expressions into Nodes. Those of an invalid document may give any tree.
type builder struct {
	origin   Pos
	lineEnds []int
	// refusal is the first limit that the document passes.
	refusal error
}

// level is a table, and the number of keys and indexes that lead to it.
type level struct {
	*Node
	depth int
}

func (b *builder) refuse(pos Pos, format string, limit int) {
	if b.refusal == nil {
		b.refusal = &input.Error{File: pos.File, Line: pos.Line, Problem: fmt.Sprintf(format, limit)}
	}
}

func (b *builder) tooDeep(pos Pos, depth int) bool {
	if depth > maxDepth {
		b.refuse(pos, "values are nested more than %d deep, as no key of a scenario is", maxDepth)
	}
	return depth > maxDepth
}

func (b *builder) put(table level, key string, value *Node) {
	if table.Put(key, value); len(table.keys) > maxKeys {
		b.refuse(value.Pos, "a table has more than %d keys; use count, copies or a trace for many alike", maxKeys)
	}
}

func (b *builder) pos(syntax *unstable.Node) Pos {
	pos := b.origin
	before, _ := slices.BinarySearch(b.lineEnds, int(syntax.Raw.Offset))
	pos.Line = before + 1
	return pos
}

// descend follows all but the last part of expr's dotted key, making tables on the way.
func (b *builder) descend(table level, expr *unstable.Node) (parent level, key string, pos Pos) {
	for parts := expr.Key(); parts.Next(); {
		key, pos = string(parts.Node().Data), b.pos(parts.Node())
		if b.tooDeep(pos, table.depth+1) || parts.IsLast() {
			break
		}
		if table.Get(key) == nil {
			b.put(table, key, &Node{Pos: pos})
		}
		table = table.enter(key)
	}
	return table, key, pos
}

// enter moves to a key's table, or to the last of its list.
func (l level) enter(key string) level {
	if l = (level{l.Get(key), l.depth + 1}); len(l.Items) > 0 {
		l = level{l.Items[len(l.Items)-1], l.depth + 1}
	}
	if l.Kind != Table {
		l.Node = &Node{}
	}
	return l
}

// open returns the table that a [header] or [[header]] starts.
func (b *builder) open(root *Node, header *unstable.Node) level {
	parent, key, pos := b.descend(level{root, 0}, header)
	if parent.Get(key) == nil {
		b.put(parent, key, &Node{Pos: pos})
	}
	if node := parent.Get(key); header.Kind == unstable.ArrayTable {
		node.Kind, node.Items = Array, append(node.Items, &Node{Pos: pos})
	}
	return parent.enter(key)
}

func (b *builder) assign(table level, pair *unstable.Node) {
	parent, key, pos := b.descend(table, pair)
	b.put(parent, key, b.value(pair.Value(), pos, parent.depth+1))
}

func (b *builder) value(syntax *unstable.Node, keyPos Pos, depth int) *Node {
	node := &Node{Pos: b.pos(syntax), Text: string(syntax.Data)}
	if b.tooDeep(keyPos, depth) {
		return node
	}
	switch syntax.Kind {
	case unstable.Array:
		node.Kind, node.Pos = Array, keyPos // The parser gives an array no position.
		for items := syntax.Children(); items.Next(); {
			node.Items = append(node.Items, b.value(items.Node(), keyPos, depth+1))
		}
	case unstable.InlineTable:
		for pairs := syntax.Children(); pairs.Next(); {
			b.assign(level{node, depth}, pairs.Node())
		}
	case unstable.String:
		node.Kind = String
	case unstable.Integer:
		node.Kind = Integer
	case unstable.Float:
		node.Kind = Float
	case unstable.Bool:
		node.Kind = Bool
	default:
		node.Kind = Date
	}
	return node
}
