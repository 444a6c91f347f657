package document

import (
	"bytes"
	"hash/maphash"

	"go.yaml.in/yaml/v3"
)

// blockReader is a short cut for a list in the style that kubectl writes: an entry a line, nested by indents.
// The YAML parser makes so much garbage that on a large dump, collecting it takes longer than parsing.
//
// It makes the tree that the parser would, but for columns and comments, or else gives up. It never judges a mistake,
// and leaves each scalar that has escapes or several lines to the parser. Its methods return nil to give up.
type blockReader struct {
	maxDepth int
	// rest is the text from the start of the present line. The line has that number and indent, and lacks its break.
	rest, line     []byte
	number, indent int
	// next is the text after the present line.
	next []byte
	// members gathers those of the values that are being read.
	members []*Node
	store   store
	// recent holds plain scalars by their hash, since keys and many values come again and again.
	recent []plainScalar
}

type plainScalar struct{ value, tag string }

// borrow returns the list that a text holds, in memory that the next call reuses. Its strings last.
func (b *blockReader) borrow(text []byte) *Node {
	if !isPrintableLines(text) {
		return nil
	}
	if b.recent == nil {
		b.recent = make([]plainScalar, 1<<12)
	}
	b.store = store{b.store.nodes[:0], b.store.content[:0]}
	b.members = b.members[:0]
	b.next = text
	b.number = 0
	b.advance()
	if !b.isAtDash() {
		return nil
	}
	list := b.list(0)
	if len(b.rest) > 0 {
		return nil
	}
	return list
}

// isPrintableLines reports whether a text is whole lines of ASCII, with no tab or other control character.
func isPrintableLines(text []byte) bool {
	for i, c := range text {
		if (c < ' ' || c > '~') && c != '\n' && !bytes.HasPrefix(text[i:], []byte("\r\n")) {
			return false
		}
	}
	return bytes.HasSuffix(text, []byte("\n"))
}

// advance goes to the next line. The indent is -1 if that is blank, and at the end of the text.
func (b *blockReader) advance() {
	b.rest = b.next
	b.number++
	b.line, b.next, _ = bytes.Cut(b.rest, []byte("\n"))
	b.line = bytes.TrimSuffix(b.line, []byte("\r"))
	b.indent = len(b.line) - len(bytes.TrimLeft(b.line, " "))
	if b.indent == len(b.line) {
		b.indent = -1
	}
}

func (b *blockReader) isAtDash() bool {
	return b.indent >= 0 && bytes.HasPrefix(b.line[b.indent:], []byte("- "))
}

func (b *blockReader) newNode(kind yaml.Kind, tag string) *Node {
	n := &take(&b.store.nodes, 1)[0]
	*n = Node{Kind: kind, Tag: tag, Line: b.number}
	return n
}

// finish gives a list or a mapping the members from the first on.
func (b *blockReader) finish(n *Node, first int) *Node {
	n.Content = take(&b.store.content, len(b.members)-first)
	copy(n.Content, b.members[first:])
	b.members = b.members[:first]
	return n
}

// list reads the list that begins in the present line.
func (b *blockReader) list(depth int) *Node {
	n, first := b.newNode(List, listTag), len(b.members)
	for column := b.indent; b.indent == column && b.isAtDash(); {
		var item *Node
		inner := column + len("- ")
		if _, _, isEntry := cutKey(b.line[inner:]); isEntry {
			item = b.mapping(inner, depth+1)
		} else {
			item = b.scalar(column, b.line[inner:])
		}
		if item == nil {
			return nil
		}
		b.members = append(b.members, item)
	}
	return b.finish(n, first)
}

// mapping reads the mapping whose first key is in that column of the present line.
func (b *blockReader) mapping(column, depth int) *Node {
	if depth > b.maxDepth {
		return nil
	}
	n, first := b.newNode(Mapping, mappingTag), len(b.members)
	for goesOn := true; goesOn; goesOn = b.indent == column {
		key, text, isEntry := cutKey(b.line[column:])
		if !isEntry {
			return nil
		}
		b.members = append(b.members, b.plain(key))
		var value *Node
		if len(text) > 0 {
			value = b.scalar(column, text)
		} else {
			value = b.below(column, depth+1)
		}
		if value == nil {
			return nil
		}
		b.members = append(b.members, value)
	}
	return b.finish(n, first)
}

// below reads the list or the mapping under a key in that column.
func (b *blockReader) below(column, depth int) *Node {
	b.advance()
	switch {
	case b.indent >= column && b.isAtDash():
		return b.list(depth)
	case b.indent > column:
		return b.mapping(b.indent, depth)
	}
	return nil
}

// cutKey splits a line after its key, if it begins with a plain one.
func cutKey(line []byte) (key, value []byte, isEntry bool) {
	const longestKey = 1000 // YAML looks no further than 1,024 characters for the colon.
	key, value, isEntry = bytes.Cut(line, []byte(": "))
	if !isEntry {
		key, isEntry = bytes.CutSuffix(line, []byte(":"))
	}
	return key, value, isEntry && len(key) <= longestKey && isPlain(key)
}

// isPlain reports whether a text is sure to stand for itself with no quotes.
func isPlain(text []byte) bool {
	word := bytes.TrimLeft(text, "-")
	if len(word) == 0 || bytes.IndexByte([]byte(" ?:,[]{}#&*!|<>'\"%@`"), word[0]) >= 0 {
		return false
	}
	for i, c := range text {
		isLast := i == len(text)-1
		if c == ':' && (isLast || text[i+1] == ' ') || c == ' ' && (isLast || text[i+1] == '#') {
			return false
		}
	}
	return true
}

// isQuoted reports whether a text is one string in quotes, with no escape.
func isQuoted(text []byte) bool {
	return len(text) >= 2 && text[0] == '"' && bytes.IndexAny(text[1:], `"\`) == len(text)-2 && text[len(text)-1] == '"'
}

func (b *blockReader) plain(text []byte) *Node {
	known := &b.recent[maphash.Bytes(hashSeed, text)%uint64(len(b.recent))]
	if known.value != string(text) {
		untagged := Node{Kind: Scalar, Value: string(text)}
		*known = plainScalar{untagged.Value, untagged.ShortTag()}
	}
	n := b.newNode(Scalar, known.tag)
	n.Value = known.value
	return n
}

// scalar reads a scalar, {} or []. Its text ends the present line, after a key or a dash in that column.
func (b *blockReader) scalar(column int, text []byte) *Node {
	var n *Node
	switch {
	case isPlain(text):
		n = b.plain(text)
	case isQuoted(text):
		n = b.newNode(Scalar, stringTag)
		n.Style = yaml.DoubleQuotedStyle
		n.Value = string(text[1 : len(text)-1])
	case string(text) == "{}":
		n = b.newNode(Mapping, mappingTag)
		n.Style = yaml.FlowStyle
	case string(text) == "[]":
		n = b.newNode(List, listTag)
		n.Style = yaml.FlowStyle
	}
	entry, number := b.rest[column:], b.number
	b.advance()
	for len(b.rest) > 0 && (b.indent < 0 || b.indent > column) {
		n = nil
		b.advance()
	}
	if n != nil {
		return n
	}
	return parseScalar(entry[:len(entry)-len(b.rest)], column, number)
}

// parseScalar has the parser read a list or a mapping of one scalar, which begins in that column and line.
func parseScalar(entry []byte, column, line int) *Node {
	var value *Node
	for document, err := range YAML(append(bytes.Repeat([]byte(" "), column), entry...)) {
		if err != nil {
			return nil
		}
		members := document.Content[0].Content
		value = members[len(members)-1]
	}
	if value.Kind != Scalar || value.Anchor != "" {
		return nil
	}
	value.Line += line - 1
	return value
}
