package kubeletlog

import (
	"bytes"
	"regexp"
	"strconv"
)

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// asLogged undoes what copying a line from a terminal or a web page does to it.
func asLogged(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = colour.ReplaceAll(line, nil)
	}
	if contains(line, "\u00a0") {
		line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
	}
	return line
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// number reads a few digits, or returns -1.
func number(digits []byte) int {
	n := 0
	for _, c := range digits {
		if !isDigit(c) {
			return -1
		}
		n = n*10 + int(c-'0')
	}
	return n
}

func trimStart(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func cutPrefix(text []byte, prefix string) ([]byte, bool) {
	return bytes.CutPrefix(text, []byte(prefix))
}

// after returns what follows the first key, or nothing.
func after(text []byte, key string) []byte {
	_, rest, _ := bytes.Cut(text, []byte(key))
	return rest
}

// value returns the token that follows the first key, or nothing.
func value(text []byte, key string) []byte { return token(after(text, key)) }

// token returns the word or the quoted string that text begins with.
func token(text []byte) []byte {
	if !hasPrefix(text, `"`) {
		for i, c := range text {
			if c == ' ' || c == ',' || c == '}' {
				return text[:i]
			}
		}
		return text
	}
	inside, _, closed := bytes.Cut(text[1:], []byte(`"`))
	if !closed {
		return nil
	}
	if bytes.IndexByte(inside, '\\') < 0 {
		return inside
	}
	// Either call gives nothing if the string is malformed.
	quoted, _ := strconv.QuotedPrefix(string(text))
	plain, _ := strconv.Unquote(quoted)
	return []byte(plain)
}
