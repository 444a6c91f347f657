// Package tree is a TOML document as a generic tree that keeps the order of its
// keys and knows where each value was written.
package tree

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is the TOML type of a Node.
type Kind int

// The kinds of Node. Date stands for all four of TOML's dates and times.
const (
	Table Kind = iota
	Array
	String
	Integer
	Float
	Bool
	Date
)

// Pos is where a value was written.
type Pos struct {
	// File is a path as the user would spell it, or a flag.
	File string
	// Line is 0 outside a file.
	Line int
	// Dir is the folder that relative paths start from. Empty is the working directory.
	Dir string
}

// Node is one value. The zero Node is an empty table.
type Node struct {
	Kind Kind
	Pos  Pos
	// Text is a string's content, or any other scalar as it was spelled.
	Text string
	// Typed is the whole of what ParseValue read as a number, boolean or date.
	// It may have been meant as plain text.
	Typed string
	Items []*Node
	// Section makes Encode write a table under a [header], not inline.
	Section bool

	keys   []string
	fields map[string]*Node
}

// Keys returns a table's keys in order. The caller must not change them.
func (n *Node) Keys() []string { return n.keys }

// Get returns a table's value, or an array's item by its decimal index. It
// returns nil if there is none, or if n is nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	if len(n.Items) == 0 {
		return n.fields[key]
	}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Items) {
		return n.Items[i]
	}
	return nil
}

// Put sets a table's key, which keeps its place if it has one, or replaces an
// item that an array has.
func (n *Node) Put(key string, value *Node) {
	old := n.Get(key)
	if n.Kind == Array {
		n.Items[slices.Index(n.Items, old)] = value
		return
	}
	if old == nil {
		n.keys = append(n.keys, key)
	}
	if n.fields == nil {
		n.fields = map[string]*Node{}
	}
	n.fields[key] = value
}

// Delete removes a table's key.
func (n *Node) Delete(key string) {
	delete(n.fields, key)
	n.keys = slices.DeleteFunc(n.keys, func(k string) bool { return k == key })
}

// Sort puts a table's keys in the given order.
func (n *Node) Sort(order []string) {
	slices.SortStableFunc(n.keys, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
}

// Nearest returns the node at path, or else its nearest parent.
func (n *Node) Nearest(path []string) *Node {
	for _, key := range path {
		child := n.Get(key)
		if child == nil {
			break
		}
		n = child
	}
	return n
}

// Clone returns a copy that shares nothing with n.
func (n *Node) Clone() *Node {
	clone := *n
	clone.Items = nil
	clone.keys = nil
	clone.fields = nil
	for _, item := range n.Items {
		clone.Items = append(clone.Items, item.Clone())
	}
	for _, key := range n.keys {
		clone.Put(key, n.fields[key].Clone())
	}
	return &clone
}

// Merge lays over on top of base, and returns the result. Both are at path, and neither may be
// used afterwards. Tables merge key by key, except where whole says that one is a single value.
func Merge(base, over *Node, path []string, whole func(path []string) bool) *Node {
	if base == nil || base.Kind != Table || over.Kind != Table || whole(path) {
		return over
	}
	for _, key := range over.keys {
		base.Put(key, Merge(base.Get(key), over.Get(key), append(slices.Clip(path), key), whole))
	}
	return base
}

// Int returns an Integer's value.
func (n *Node) Int() int64 {
	value, _ := strconv.ParseInt(n.Text, 0, 64) // Parse has checked it.
	return value
}

// Number returns the value of an Integer or a Float, which may be NaN or infinite.
func (n *Node) Number() (float64, bool) {
	if n.Kind != Float {
		return float64(n.Int()), n.Kind == Integer
	}
	value, _ := strconv.ParseFloat(goFloat.Replace(n.Text), 64)
	return value, true
}

// goFloat respells a TOML float for Go, which gives nan no sign.
var goFloat = strings.NewReplacer("_", "", "+nan", "nan", "-nan", "nan")

// Describe names the value for an error message.
func (n *Node) Describe() string {
	switch n.Kind {
	case Table:
		return "a table"
	case Array:
		return "a list"
	case String:
		return "the text " + strconv.Quote(n.Text)
	default:
		return n.Text
	}
}
