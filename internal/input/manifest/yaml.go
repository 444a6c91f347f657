package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/ksim/ksim/internal/input"
)

// maxAliased bounds the values that a file's aliases stand for.
const maxAliased = 2_000_000

var (
	yamlProblem   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

func parseYAML(text []byte) ([]*node, *input.Error) {
	if bad := input.CheckUTF8(text); bad != nil {
		return nil, bad
	}
	var documents []*node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	e := expander{anchors: map[*node]extent{}}
	for {
		var document node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, yamlError(text, err)
		}
		if _, err := e.expand(&document, 0); err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}

func yamlError(text []byte, err error) *input.Error {
	// Only this message quotes the file, and its "anchor" may be an unquoted password.
	if match := unknownAnchor.FindStringSubmatch(err.Error()); match != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+match[1]))
		return place{line: 1 + bytes.Count(before, newline)}.errorf("this YAML alias has no anchor; put text that begins with * in quotes")
	}
	match := yamlProblem.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // The first line goes unnamed.
	return place{line: max(line, 1)}.errorf("this is not valid YAML, here or just below: %s%s", match[2], input.YAMLHints(text))
}

// expander replaces aliases and merge keys by what they stand for.
type expander struct {
	anchors map[*node]extent
	aliased int
}

// extent is how many values a node stands for, and how deep they nest.
type extent struct{ values, height int }

func (e *expander) expand(n *node, depth int) (extent, *input.Error) {
	if n.Kind == yaml.AliasNode {
		size, complete := e.anchors[n.Alias]
		if e.aliased += size.values; !complete || e.aliased > maxAliased {
			return size, place{line: n.Line}.errorf("YAML aliases stand for more than %d values; write the objects out", maxAliased)
		}
		if depth+size.height > maxDepth {
			return size, tooDeep(n.Line)
		}
		*n = *n.Alias
		return size, nil
	}
	size := extent{values: 1}
	if depth > maxDepth {
		return size, tooDeep(n.Line)
	}
	for _, child := range n.Content {
		inner, err := e.expand(child, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.values + inner.values, max(size.height, inner.height+1)}
	}
	if n.Anchor != "" {
		e.anchors[n] = size
	}
	if n.Kind == yaml.MappingNode {
		return size, merge(n)
	}
	return size, nil
}

// merge applies a mapping's << keys. Its own keys win, and then the earlier sources.
func merge(n *node) *input.Error {
	var own, sources []*node
	for i := 0; i < len(n.Content); i += 2 {
		switch key, value := n.Content[i], n.Content[i+1]; {
		case key.Tag != "!!merge":
			own = append(own, key, value)
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	n.Content = own
	if len(sources) == 0 {
		return nil
	}
	has := map[string]bool{}
	for i := 0; i < len(own); i += 2 {
		has[own[i].Value] = true
	}
	for _, from := range sources {
		if from.Kind != yaml.MappingNode {
			return place{line: from.Line}.errorf("<< can only merge a mapping, or a list of mappings")
		}
		for i := 0; i < len(from.Content); i += 2 {
			if key := from.Content[i]; !has[key.Value] {
				has[key.Value] = true
				n.Content = append(n.Content, key, from.Content[i+1])
			}
		}
	}
	return nil
}
