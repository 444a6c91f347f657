package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
)

// Cursor is a place in the tree that is being bound, whether or not a value is there.
type Cursor struct {
	// Node is nil if the key is absent.
	Node *tree.Node
	path []string
	// list is the array that Node is an item of, if any.
	list *tree.Node
	run  *binding
}

// ErrorAt returns an error at the line of path, or of its nearest parent.
func ErrorAt(root *tree.Node, path []string, format string, args ...any) *input.Error {
	pos := root.Nearest(path).Pos
	return &input.Error{File: pos.File, Line: pos.Line, Key: tree.JoinPath(path), Problem: fmt.Sprintf(format, args...)}
}

// At moves down the tree.
func (c Cursor) At(path ...string) Cursor {
	for _, key := range path {
		c = Cursor{Node: c.Node.Get(key), path: append(slices.Clip(c.path), key), run: c.run}
	}
	return c
}

// Item moves to an item of an array.
func (c Cursor) Item(i int) Cursor {
	item := c.At(strconv.Itoa(i))
	item.list = c.Node
	return item
}

// Within reports whether the place lies under a key of the top level.
func (c Cursor) Within(key string) bool { return len(c.path) > 0 && c.path[0] == key }

// Under reports whether the place lies under a key of a named table, or of one further down.
func (c Cursor) Under(key string) bool { return len(c.path) > 2 && slices.Contains(c.path[2:], key) }

// Has reports whether a table has the key.
func (c Cursor) Has(key string) bool { return c.Node.Get(key) != nil }

// Is reports whether a table's key holds the given text.
func (c Cursor) Is(key, text string) bool { return c.Has(key) && c.Node.Get(key).Text == text }

// Default gives an absent key a value, which is TOML or else plain text.
func (c Cursor) Default(key, value string) {
	if !c.Has(key) {
		c.Node.Put(key, tree.ParseValue(value, c.Node.Pos))
	}
}

// Errorf reports a mistake here.
func (c Cursor) Errorf(format string, args ...any) {
	c.run.mistakes++
	if c.run.mistakes <= maxErrors {
		c.run.errors = append(c.run.errors, ErrorAt(c.run.root, c.path, format, args...))
	}
}

// Warnf reports something legal but doubtful here. A list gets one warning at
// most, since a mistake of units runs all through it.
func (c Cursor) Warnf(format string, args ...any) {
	if c.list == nil || c.list != c.run.warnedList {
		c.run.warnedList = c.list
		c.run.warnings = append(c.run.warnings, ErrorAt(c.run.root, c.path, format, args...).Error())
	}
}

// Want reports that the value here is not the kind of thing described.
func (c Cursor) Want(description string) {
	c.Errorf("must be %s, not %s%s", description, c.Node.Describe(), input.NumberHint(c.Node.Text))
}

// Text returns the string here, or reports that it wants the thing described.
func (c Cursor) Text(description string) (string, bool) {
	if c.Node.Typed != "" { // A flag needs no quotes, so name=12 gives a text here.
		*c.Node = tree.Node{Kind: tree.String, Pos: c.Node.Pos, Text: c.Node.Typed}
	}
	if c.Node.Kind != tree.String {
		c.Want(description)
		return "", false
	}
	return c.Node.Text, true
}

// OneOf reports a text that is not among those allowed.
func (c Cursor) OneOf(text string, allowed []string) {
	if !slices.Contains(allowed, text) {
		listed := slices.DeleteFunc(slices.Clone(allowed), func(s string) bool { return s == "" })
		c.Errorf("%q is not one of %s%s", text, strings.Join(listed, ", "), input.Suggest(text, listed))
	}
}

// Variant checks a table whose keys depend on the text under its selector key:
// besides that key, it must have the required ones and may have the optional
// ones. Variant reports whether that holds.
func (c Cursor) Variant(selector string, required []string, optional ...string) bool {
	before := c.run.mistakes
	name := c.Node.Get(selector).Text
	allowed := slices.Concat(required, optional)
	for _, key := range c.Node.Keys() {
		if key != selector && !slices.Contains(allowed, key) {
			c.At(key).Errorf("does not apply to %s %q, which takes %s", selector, name, strings.Join(allowed, ", "))
		}
	}
	for _, key := range required {
		if !c.Has(key) {
			c.At(key).Errorf("is required for %s %q", selector, name)
		}
	}
	return c.run.mistakes == before
}
