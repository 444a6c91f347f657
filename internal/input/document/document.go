// Package document reads YAML and JSON into one kind of tree, in which every value knows its line.
//
// It reads no further than it is asked to: YAML a document or a piece at a time, and JSON a value at a time,
// at any depth. It words no message for the user, since what is safe to quote, and what advice
// helps, depend on the kind of file. Each reader words an Error for itself.
package document

import (
	"fmt"
	"iter"

	"go.yaml.in/yaml/v3"
)

// Node is a value. The Content of a mapping alternates between keys and values.
type Node = yaml.Node

// The kinds of Node that are left once aliases are expanded.
const (
	Scalar  = yaml.ScalarNode
	List    = yaml.SequenceNode
	Mapping = yaml.MappingNode
)

const (
	nullTag    = "!!null"
	stringTag  = "!!str"
	intTag     = "!!int"
	floatTag   = "!!float"
	binaryTag  = "!!binary"
	mergeTag   = "!!merge"
	listTag    = "!!seq"
	mappingTag = "!!map"
)

// Problem is a reason why a text cannot be read.
type Problem string

// The problems that an Error can have.
const (
	BadSyntax      Problem = "bad syntax"
	CutShort       Problem = "the text ends inside a value"
	TooDeep        Problem = "values are nested too deep"
	TooLarge       Problem = "a piece is too large"
	TooManyAliased Problem = "aliases stand for too many values"
	BadMerge       Problem = "<< can only merge a mapping, or a list of mappings"
)

// Error is a mistake in a text.
type Error struct {
	Problem Problem
	// Line is 0 if the YAML parser names none, as it does for a mistake in the first line.
	Line int
	// Detail is the YAML parser's own account of BadSyntax. It may quote the text.
	Detail string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// IsNull reports whether a value is null or absent.
func IsNull(n *Node) bool { return n == nil || n.Kind == Scalar && n.Tag == nullTag }

// IsString reports whether a value is a string, and not a number or the like.
func IsString(n *Node) bool { return n != nil && n.Kind == Scalar && n.Tag == stringTag }

// Fields yields the keys and values of a mapping, in order. It yields nothing for any other value.
func Fields(n *Node) iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		if n == nil || n.Kind != Mapping {
			return
		}
		for i := 0; i < len(n.Content); i += 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}

// Get returns the value at a path of keys, or nil. If a key is given twice, the later value counts.
func Get(n *Node, path ...string) *Node {
	for _, name := range path {
		var found *Node
		for key, value := range Fields(n) {
			if key.Value == name {
				found = value
			}
		}
		n = found
	}
	return n
}

// Text returns the scalar at a path of keys as it was spelled, or "" if it is null or absent.
func Text(n *Node, path ...string) string {
	value := Get(n, path...)
	if IsNull(value) {
		return ""
	}
	return value.Value
}

// RepeatedKey returns the first key that a mapping gives for a second time, or nil.
func RepeatedKey(n *Node) *Node {
	const few = 2 * 24 // For so few keys, comparing each pair is faster than a map.
	if n != nil && n.Kind == Mapping && len(n.Content) <= few {
		for i := 2; i < len(n.Content); i += 2 {
			for earlier := 0; earlier < i; earlier += 2 {
				if n.Content[earlier].Value == n.Content[i].Value {
					return n.Content[i]
				}
			}
		}
		return nil
	}
	seen := map[string]bool{}
	for key := range Fields(n) {
		if seen[key.Value] {
			return key
		}
		seen[key.Value] = true
	}
	return nil
}

// Unread is the type of a field that takes any value, and keeps none.
type Unread struct{}
