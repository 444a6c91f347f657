package tree

import (
	"regexp"
	"strings"
)

// pathPart is one key and the dot or equals sign after it.
var pathPart = regexp.MustCompile(`^\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s.="']+)\s*([.=])`)

// JoinPath spells a path as a dotted TOML key.
func JoinPath(path []string) string {
	parts := make([]string, len(path))
	for i, key := range path {
		parts[i] = quoteKey(key)
	}
	return strings.Join(parts, ".")
}

func quoteKey(key string) string {
	s := scanner{text: key}
	if key != "" && s.bareKey() == key {
		return key
	}
	return quote(key)
}

// CutAssignment splits KEY=VALUE, where KEY is dotted and its parts may be quoted.
func CutAssignment(text string) (path []string, value string, ok bool) {
	for {
		match := pathPart.FindStringSubmatch(text)
		if match == nil {
			return nil, "", false
		}
		key := match[1]
		if key[0] == '"' || key[0] == '\'' {
			key = ParseValue(key, Pos{}).Text
		}
		path = append(path, key)
		text = text[len(match[0]):]
		if match[2] == "=" {
			return path, strings.TrimSpace(text), true
		}
	}
}
