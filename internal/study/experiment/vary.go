package experiment

import (
	"regexp"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
)

// Vary is a scenario key, and the values that it takes in turn, as they were typed.
type Vary struct {
	Key    string
	Values []string
}

// ParseVary reads KEY=A,B,... A comma inside brackets, braces or quotes belongs to its value.
func ParseVary(text string) (Vary, error) {
	refuse := func(problem string) (Vary, error) {
		return Vary{}, &input.Error{File: "--vary " + text, Problem: problem}
	}
	path, list, ok := tree.CutAssignment(text)
	if !ok {
		return refuse("must be KEY=A,B,..., such as scheduler.qps=50,100")
	}
	switch path[0] {
	case "seed":
		return refuse("every variant runs with the same seeds; choose them with --seed and --seeds")
	case "name", "expect":
		return refuse(path[0] + " has no effect on a run; vary a key that has, such as scheduler.qps")
	}
	if numericRange.MatchString(list) {
		return refuse("only ksim plan takes a range; list the values here, with commas between them")
	}
	values, closed := splitValues(list)
	if !closed {
		return refuse("its brackets or quotes do not pair up")
	}
	listed := map[string]bool{}
	for _, value := range values {
		if value == "" {
			return refuse(`a value is empty; write "" for an empty text`)
		}
		if listed[value] {
			return refuse(value + " is listed twice")
		}
		listed[value] = true
	}
	return Vary{Key: tree.JoinPath(path), Values: values}, nil
}

var numericRange = regexp.MustCompile(`^\s*\d[\w.]*\.\.\d[\w.]*\s*$`)

// splitValues splits at the commas outside brackets and quotes. It also reports whether all of those were closed.
func splitValues(list string) (values []string, closed bool) {
	var quote byte
	var depth, start int
	for i := 0; i < len(list) && depth >= 0; i++ {
		switch c := list[i]; {
		case quote == '"' && c == '\\':
			i++ // The next character is escaped.
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			// A quote in the middle of plain text, such as a file's name, opens no string.
			if depth > 0 || strings.Trim(list[start:i], ` "'`) == "" {
				quote = c
			}
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			values = append(values, strings.TrimSpace(list[start:i]))
			start = i + 1
		}
	}
	return append(values, strings.TrimSpace(list[start:])), depth == 0 && quote == 0
}
