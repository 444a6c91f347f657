package document

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Expander replaces YAML's aliases and merge keys by what they stand for. A few lines of aliases can
// stand for billions of values, so one Expander serves a whole file, and keeps count of them.
type Expander struct {
	maxAliased, maxDepth int
	// aliased counts the values that the aliases so far stand for.
	aliased int
	// anchors holds each anchored value that has been reached. Its extent is zero until it is fully expanded.
	anchors map[*Node]extent
}

// extent is how many values a node stands for, and how deep they nest below it.
type extent struct{ values, height int }

// NewExpander refuses aliases that stand for more than maxAliased values in all, and values that
// are nested more than maxDepth deep.
func NewExpander(maxAliased, maxDepth int) *Expander {
	return &Expander{maxAliased: maxAliased, maxDepth: maxDepth, anchors: map[*Node]extent{}}
}

// Expand rewrites a document, or any part of one, in place. An alias then shares the Content of its anchor.
func (e *Expander) Expand(n *Node) error {
	_, err := e.expand(n, 0)
	return err
}

func (e *Expander) expand(n *Node, depth int) (extent, error) {
	if n.Kind == yaml.AliasNode {
		return e.expandAlias(n, depth)
	}
	if n.Anchor == "" {
		return e.expandContent(n, depth)
	}
	if size, reached := e.anchors[n]; reached {
		return size, nil
	}
	e.anchors[n] = extent{}
	size, err := e.expandContent(n, depth)
	e.anchors[n] = size
	return size, err
}

func (e *Expander) expandAlias(alias *Node, depth int) (extent, error) {
	// The anchor is expanded already, unless it lies outside the part that Expand was given.
	size, err := e.expand(alias.Alias, depth)
	if err != nil {
		return extent{}, err
	}
	e.aliased += size.values
	insideItsAnchor := size.values == 0
	if insideItsAnchor || e.aliased > e.maxAliased {
		return extent{}, &Error{Problem: TooManyAliased, Line: alias.Line}
	}
	if depth+size.height > e.maxDepth {
		return extent{}, &Error{Problem: TooDeep, Line: alias.Line}
	}
	*alias = *alias.Alias
	return size, nil
}

func (e *Expander) expandContent(n *Node, depth int) (extent, error) {
	if depth > e.maxDepth {
		return extent{}, &Error{Problem: TooDeep, Line: n.Line}
	}
	size := extent{values: 1}
	for _, child := range n.Content {
		inner, err := e.expand(child, depth+1)
		if err != nil {
			return extent{}, err
		}
		size.values += inner.values
		size.height = max(size.height, inner.height+1)
	}
	if n.Tag == binaryTag {
		decodeBinary(n)
	}
	hasMerge := false
	for key := range Fields(n) {
		key.Value = asKey(key)
		hasMerge = hasMerge || key.Tag == mergeTag
	}
	if hasMerge {
		return size, merge(n)
	}
	return size, nil
}

// merge applies a mapping's << keys as kubectl does, and not as YAML says: what comes later wins, so << overrides
// the keys above it. Within one <<, the earlier source wins.
func merge(n *Node) error {
	// The keys are gathered from the last to the first. isMerged has each, and says whether a << gave it.
	var reversed []*Node
	isMerged := map[string]bool{}
	for key, value := range fieldsBackward(n) {
		if key.Tag != mergeTag {
			if !isMerged[key.Value] {
				isMerged[key.Value] = false
				reversed = append(reversed, value, key)
			}
			continue
		}
		sources := []*Node{value}
		if value.Kind == List {
			sources = value.Content
		}
		for _, source := range sources {
			if source.Kind != Mapping {
				return &Error{Problem: BadMerge, Line: source.Line}
			}
			for key, value := range fieldsBackward(source) {
				if _, isTaken := isMerged[key.Value]; !isTaken {
					isMerged[key.Value] = true
					reversed = append(reversed, value, key)
				}
			}
		}
	}
	slices.Reverse(reversed)
	n.Content = reversed
	return nil
}

func fieldsBackward(n *Node) iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		for i := len(n.Content) - 2; i >= 0; i -= 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}
