package tree

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Encode writes a table as a document. Keys keep their order, except that TOML
// makes a table's sections follow its other values.
func Encode(root *Node) []byte {
	var out bytes.Buffer
	encodeTable(&out, root, nil)
	return bytes.TrimLeft(out.Bytes(), "\n")
}

func encodeTable(out *bytes.Buffer, table *Node, path []string) {
	for _, key := range table.keys {
		if value := table.Get(key); !value.hasHeader() {
			fmt.Fprintf(out, "%s = %s\n", quoteKey(key), value.inline())
		}
	}
	for _, key := range table.keys {
		if value := table.Get(key); value.hasHeader() {
			encodeSection(out, value, append(slices.Clip(path), key))
		}
	}
}

func encodeSection(out *bytes.Buffer, section *Node, path []string) {
	if section.Kind == Array {
		for _, item := range section.Items {
			fmt.Fprintf(out, "\n[[%s]]\n", JoinPath(path))
			encodeTable(out, item, path)
		}
		return
	}
	if !section.onlySections() {
		fmt.Fprintf(out, "\n[%s]\n", JoinPath(path))
	}
	encodeTable(out, section, path)
}

// hasHeader reports whether n is a section, or an array of sections alone.
func (n *Node) hasHeader() bool {
	isInline := func(item *Node) bool { return !item.Section }
	return n.Section || len(n.Items) > 0 && !slices.ContainsFunc(n.Items, isInline)
}

// onlySections reports whether the headers of a table's children imply its own.
func (n *Node) onlySections() bool {
	return len(n.keys) > 0 && !slices.ContainsFunc(n.keys, func(key string) bool { return !n.Get(key).hasHeader() })
}

func (n *Node) inline() string {
	var parts []string
	switch n.Kind {
	case String:
		return quote(n.Text)
	case Array:
		for _, item := range n.Items {
			parts = append(parts, item.inline())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Table:
		if len(n.keys) == 0 {
			return "{}"
		}
		for _, key := range n.keys {
			parts = append(parts, quoteKey(key)+" = "+n.Get(key).inline())
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	default:
		return n.Text
	}
}

// quote writes a basic string. Go's own quoting has escapes that TOML lacks.
func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}
