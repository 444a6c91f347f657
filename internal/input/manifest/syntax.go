package manifest

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
)

const (
	maxDepth = 200
	// maxAliased bounds the values that a file's aliases stand for.
	maxAliased = 2_000_000
	// maxSeparators bounds a file's lines and commas, and with them the memory of its tree.
	maxSeparators = 16_000_000

	whiteSpace = " \t\r\n"
)

var (
	newline       = []byte("\n")
	jsonStart     = regexp.MustCompile(`(?m)^\{(\r?$|")`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// parsed is the contents of a file.
type parsed struct {
	// values has one for each document. They hold no alias and no merge key.
	values []*document.Node
	// strayLines are the lines between JSON documents that hold other text.
	strayLines []int
}

func (r *reader) readDocuments(file string, text []byte) error {
	text, cutAt := withoutLogs(text)
	if cutAt > 0 {
		r.warnf(place{file: file, line: cutAt}, "these logs have no end, so the dump was cut short and may lack objects")
	}
	contents, err := parse(text)
	if err != nil {
		return input.Unreadable(file, err)
	}
	for _, line := range contents.strayLines {
		r.warnf(place{file: file, line: line}, "skipped a line of text that is not JSON")
	}
	for _, value := range contents.values {
		if err := r.readValue(file, value, typeMeta{}); err != nil {
			return err
		}
	}
	return nil
}

// parse reads a text as JSON or as YAML, whichever it begins as. If that fails, it tries the other.
func parse(text []byte) (parsed, error) {
	if input.CountMarks(text, "\n,") > maxSeparators {
		return parsed{}, input.Errorf("holds more than %d lines and commas; %s", maxSeparators, splitIt)
	}
	if !opensJSON(bytes.TrimSpace(text)) {
		asYAML, err := parseYAML(text)
		if err != nil && jsonStart.Match(text) { // A line of kubectl's warnings may stand above JSON.
			return parseJSON(text)
		}
		return asYAML, err
	}
	asJSON, err := parseJSON(text)
	if err != nil || len(asJSON.strayLines) > 0 {
		// YAML may open with a brace too.
		if asYAML, yamlErr := parseYAML(text); yamlErr == nil {
			return asYAML, nil
		}
	}
	return asJSON, err
}

// opensJSON tells an object or a list of them from a log line such as "[INFO] up".
func opensJSON(text []byte) bool {
	if rest, ok := bytes.CutPrefix(text, []byte("[")); ok {
		rest = bytes.TrimLeft(rest, whiteSpace)
		return len(rest) == 0 || bytes.IndexByte([]byte("{[]"), rest[0]) >= 0
	}
	return bytes.HasPrefix(text, []byte("{"))
}

// parseJSON reads any number of JSON values, and passes over the lines of other text between them.
func parseJSON(text []byte) (parsed, error) {
	var contents parsed
	line := 1
	rest := text
	for {
		next := bytes.TrimLeft(rest, whiteSpace)
		if len(next) == 0 {
			return contents, nil
		}
		line += bytes.Count(rest[:len(rest)-len(next)], newline)
		if !opensJSON(next) {
			stray, _, _ := bytes.Cut(next, newline)
			if string(bytes.TrimSpace(stray)) != "---" {
				contents.strayLines = append(contents.strayLines, line)
			}
			rest = next[len(stray):]
			continue
		}
		walker := document.NewJSON(next, line, maxDepth)
		value, err := walker.Value()
		if err != nil {
			return parsed{}, explain(err, text, badJSON)
		}
		contents.values = append(contents.values, value)
		line = walker.Line()
		rest = walker.Rest()
	}
}

func parseYAML(text []byte) (parsed, error) {
	if bad := input.CheckUTF8(text); bad != nil {
		return parsed{}, bad
	}
	var contents parsed
	expander := document.NewExpander(maxAliased, maxDepth)
	for doc, err := range document.YAML(text) {
		if err == nil {
			err = expander.Expand(doc)
		}
		if err != nil {
			return parsed{}, explain(err, text, badYAML)
		}
		contents.values = append(contents.values, doc.Content...)
	}
	return contents, nil
}

// explain words a mistake in a text for the user. Only bad syntax is worded otherwise for YAML than for JSON.
func explain(err error, text []byte, badSyntax func(*document.Error, []byte) error) error {
	bad, ok := errors.AsType[*document.Error](err)
	if !ok {
		return err
	}
	at := place{line: bad.Line}
	switch bad.Problem {
	case document.BadSyntax:
		return badSyntax(bad, text)
	case document.CutShort:
		return at.errorf("the JSON breaks off; the file was probably cut short")
	case document.TooDeep:
		return at.errorf("values are nested more than %d deep, as no Kubernetes object is", maxDepth)
	case document.TooManyAliased:
		return at.errorf("YAML aliases stand for more than %d values; write the objects out", maxAliased)
	default:
		return at.errorf("%s", bad.Problem)
	}
}

func badJSON(bad *document.Error, text []byte) error {
	at := place{line: bad.Line}
	return at.errorf("this is not valid JSON; look for a missing or extra comma, quote or bracket%s", input.PasteHints(text))
}

func badYAML(bad *document.Error, text []byte) error {
	// This is the parser's only message that quotes the file, and its "anchor" may be an unquoted password.
	if match := unknownAnchor.FindStringSubmatch(bad.Detail); match != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+match[1]))
		at := place{line: 1 + bytes.Count(before, newline)}
		return at.errorf("this YAML alias has no anchor; put text that begins with * in quotes")
	}
	at := place{line: max(bad.Line, 1)}
	return at.errorf("this is not valid YAML, here or just below: %s%s", bad.Detail, input.YAMLHints(text))
}
