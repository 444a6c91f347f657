package document

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// YAML yields the documents of a text, and stops after an error. The Content of a document is its
// one value, which may hold aliases and merge keys until an Expander has been through it.
func YAML(text []byte) iter.Seq2[*Node, error] {
	return func(yield func(*Node, error) bool) {
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		for {
			var document Node
			err := decoder.Decode(&document)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(nil, syntaxError(err))
				return
			}
			if !yield(&document, nil) {
				return
			}
		}
	}
}

// parserMessage takes an error of the YAML parser apart, since the parser gives the line only as text.
var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxError(err error) *Error {
	match := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // It is 0 if the message names no line.
	return &Error{Problem: BadSyntax, Line: line, Detail: match[2]}
}
