package tree

import (
	"fmt"
	"strconv"
	"strings"
)

// The limits of a document. The library builds each key's whole path several times over, so
// its time and memory grow with their depth and length.
const (
	maxDepth = 64
	// maxKeys bounds one table, since some checks of a scenario take time with the square of its keys.
	maxKeys = 10_000
	// maxPathMiB bounds the sum of the lengths of all keys, each with the tables that it lies in.
	maxPathMiB = 64
	// minNameBytes is what a short name counts for in that sum, since each takes room in a list.
	minNameBytes = 16
)

// outline returns the tables and arrays of a document, with their keys in order. Each scalar
// is a String that holds its spelling, quotes and all.
//
// It runs before the library, so that a document past a limit is refused at once. It also refuses
// a key that is defined twice, of which the library at times drops one value in silence.
// It lets through many mistakes of syntax, which are for the library to find.
func outline(text string, origin Pos) (*Node, *stop) {
	o := outliner{scanner: scanner{text: text, line: 1}, origin: origin, definitions: map[*Node]definition{}}
	root := &Node{Pos: origin}
	table := root
	o.skipBlanks()
	for o.stop == nil && !o.atEnd() {
		if o.at("[") {
			table = o.header(root)
		} else {
			o.keyValue(table)
		}
		o.skipBlanks()
	}
	return root, o.stop
}

// stop says where and why an outline ended early.
type stop struct {
	reason       stopReason
	offset, line int
	key, problem string
}

type stopReason int

const (
	badSyntax stopReason = iota
	definedTwice
	pastLimit
)

// definition is how a node came to be, which decides what may be added to it later.
type definition int

const (
	// asValue stands to the right of an equals sign. Nothing may be added to it.
	asValue definition = iota
	// asParent is a in [a.b]. It may still get a header of its own.
	asParent
	// byHeader is a in [a].
	byHeader
	// byArrayHeader is the array a in [[a]].
	byArrayHeader
	// byDottedKey is a in a.b = 1.
	byDottedKey
)

// outliner is the state of one call of outline. Once it has stopped, its tree is of no use.
type outliner struct {
	scanner
	origin Pos
	// path holds the keys and indexes that lead to the place being read.
	path      []string
	pathBytes int
	// definitions lacks the nodes that are defined asValue.
	definitions map[*Node]definition
	stop        *stop
}

// header reads a [header] or an [[array header]], and returns the table that it starts.
func (o *outliner) header(root *Node) *Node {
	opening, closing := "[", "]"
	if o.at("[[") {
		opening, closing = "[[", "]]"
	}
	o.expect(opening)
	o.path = o.path[:0]
	parent, key := o.dottedKey(root, o.enterByHeader)
	o.expect(closing)

	if opening == "[" {
		return o.openTable(parent, key)
	}
	return o.openItem(parent, key)
}

// openTable returns the table of a [header], which must be new, or else known only as a parent.
func (o *outliner) openTable(parent *Node, key string) *Node {
	table := parent.Get(key)
	if o.definitions[table] != asParent {
		table = o.add(parent, key)
	}
	o.definitions[table] = byHeader
	return table
}

// openItem returns the new table of an [[array header]].
func (o *outliner) openItem(parent *Node, key string) *Node {
	array := parent.Get(key)
	if o.definitions[array] != byArrayHeader {
		array = o.add(parent, key)
		array.Kind = Array
		o.definitions[array] = byArrayHeader
	}
	array.Items = append(array.Items, &Node{Pos: o.pos()})
	return o.enterLastItem(array)
}

// keyValue reads key = value into a table.
func (o *outliner) keyValue(table *Node) {
	depth := len(o.path)
	parent, key := o.dottedKey(table, o.enterByDottedKey)
	o.expect("=")
	o.skipSpaces()
	o.value(o.add(parent, key))
	o.path = o.path[:depth]
}

// dottedKey reads a key such as a.b.c onto the path. It enters a table for each part but the last,
// and returns the innermost table and the last part.
func (o *outliner) dottedKey(table *Node, enter func(*Node, string) *Node) (parent *Node, key string) {
	for {
		o.skipSpaces()
		key = o.key()
		o.pushKey(key)
		o.skipSpaces()
		if o.stop != nil || !o.at(".") {
			return table, key
		}
		o.expect(".")
		table = enter(table, key)
	}
}

func (o *outliner) key() string {
	quote := o.openingQuote()
	if quote == "" {
		key := o.bareKey()
		if key == "" {
			o.unexpected()
		}
		return key
	}
	spelling := o.stringLiteral(quote)
	if o.stop == nil && !strings.Contains(spelling, `\`) {
		return spelling[1 : len(spelling)-1]
	}
	key, ok := decodeScalar(spelling).(string)
	if !ok {
		o.unexpected()
	}
	return key
}

func (o *outliner) enterByHeader(parent *Node, key string) *Node {
	node := parent.Get(key)
	switch o.definitions[node] {
	case asValue: // The key is new, or else add refuses it.
		node = o.add(parent, key)
		o.definitions[node] = asParent
		return node
	case byArrayHeader:
		return o.enterLastItem(node)
	default:
		return node
	}
}

func (o *outliner) enterByDottedKey(parent *Node, key string) *Node {
	table := parent.Get(key)
	if o.definitions[table] != byDottedKey {
		table = o.add(parent, key)
		o.definitions[table] = byDottedKey
	}
	return table
}

func (o *outliner) enterLastItem(array *Node) *Node {
	last := len(array.Items) - 1
	o.push(strconv.Itoa(last))
	return array.Items[last]
}

// add gives a table a key, which must be new, and returns its empty node.
func (o *outliner) add(table *Node, key string) *Node {
	if earlier := table.Get(key); earlier != nil {
		o.stopAt(definedTwice, JoinPath(o.path), notTOML+"it is already defined, on line %d", earlier.Pos.Line)
	}
	node := &Node{Pos: o.pos()}
	table.Put(key, node)
	if len(table.keys) > maxKeys {
		o.stopAt(pastLimit, "", "a table has more than %d keys; use count, copies or a trace for many alike", maxKeys)
	}
	return node
}

// value reads the value that starts here into node.
func (o *outliner) value(node *Node) {
	switch quote := o.openingQuote(); {
	case o.stop != nil:
	case o.at("{"):
		o.list("{", "}", func() { o.keyValue(node) })
	case o.at("["):
		node.Kind = Array
		o.list("[", "]", func() { o.item(node) })
	case quote != "":
		node.Kind = String
		node.Text = o.stringLiteral(quote)
	default:
		node.Kind = String
		node.Text = o.bareValue()
		if node.Text == "" {
			o.unexpected()
		}
	}
}

// list reads what stands between two brackets, with commas in between.
func (o *outliner) list(opening, closing string, readOne func()) {
	o.expect(opening)
	o.skipBlanks()
	for o.stop == nil && !o.at(closing) {
		readOne()
		o.skipBlanks()
		if !o.at(closing) {
			o.expect(",")
			o.skipBlanks()
		}
	}
	o.expect(closing)
}

func (o *outliner) item(array *Node) {
	array.Items = append(array.Items, &Node{Pos: o.pos()})
	o.value(o.enterLastItem(array))
	o.path = o.path[:len(o.path)-1]
}

func (o *outliner) stringLiteral(quote string) string {
	firstLine := o.line
	spelling, closed := o.quoted(quote)
	if !closed && o.stop == nil {
		o.stopAt(badSyntax, "", notTOML+"the text that starts here with %s is never closed", quote)
		o.stop.line = firstLine
	}
	return spelling
}

func (o *outliner) pos() Pos {
	pos := o.origin
	pos.Line = o.line
	return pos
}

func (o *outliner) push(step string) {
	o.path = append(o.path, step)
	if len(o.path) > maxDepth {
		o.stopAt(pastLimit, "", "values are nested more than %d deep, as no key of a scenario is", maxDepth)
	}
}

func (o *outliner) pushKey(key string) {
	o.push(key)
	for _, step := range o.path {
		o.pathBytes += max(len(step), minNameBytes)
	}
	if o.pathBytes > maxPathMiB<<20 {
		o.stopAt(pastLimit, "", "the keys, each with the names of its tables, add up to more than %d MiB; "+
			"use fewer levels or shorter names", maxPathMiB)
	}
}

func (o *outliner) expect(text string) {
	if !o.at(text) {
		o.unexpected()
		return
	}
	o.take(len(text))
}

func (o *outliner) unexpected() {
	o.stopAt(badSyntax, "", notTOML+"unexpected %.1q", o.rest())
}

// stopAt ends the outline here, unless it has ended already.
func (o *outliner) stopAt(reason stopReason, key, format string, args ...any) {
	if o.stop == nil {
		o.stop = &stop{reason: reason, offset: o.offset, line: o.line, key: key, problem: fmt.Sprintf(format, args...)}
	}
}
