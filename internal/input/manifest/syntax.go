package manifest

import (
	"bytes"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/ksim/ksim/internal/input"
)

const (
	maxDepth = 200
	// maxSeparators bounds a file's lines and commas, and with them the memory of its tree.
	maxSeparators = 16_000_000
)

// node is a value of YAML or JSON, with its line. It holds no alias and no merge key.
type node = yaml.Node

var (
	logsStart = []byte("==== START logs for ")
	logsEnd   = []byte("==== END logs for ")
	newline   = []byte("\n")
	jsonStart = regexp.MustCompile(`(?m)^\{(\r?$|")`)
)

func (r *reader) readDocuments(file string, text []byte) error {
	text, cutAt := withoutLogs(text)
	if cutAt > 0 {
		r.warnf(place{file: file, line: cutAt}, "these logs have no end, so the dump was cut short and may lack objects")
	}
	documents, stray, err := parse(text)
	if err != nil {
		err.File = file
		return err
	}
	for _, line := range stray {
		r.warnf(place{file: file, line: line}, "skipped a line of text that is not JSON")
	}
	for _, document := range documents {
		if err := r.readValue(file, document, typeMeta{}); err != nil {
			return err
		}
	}
	return nil
}

// parse returns the documents of a file, and the lines between JSON documents that hold other text.
func parse(text []byte) (documents []*node, stray []int, err *input.Error) {
	if input.CountMarks(text, "\n,") > maxSeparators {
		return nil, nil, input.Errorf("holds more than %d lines and commas; %s", maxSeparators, splitIt)
	}
	if !opensJSON(bytes.TrimSpace(text)) {
		if documents, err = parseYAML(text); err == nil || !jsonStart.Match(text) {
			return documents, nil, err
		}
		return parseJSON(text)
	}
	documents, stray, err = parseJSON(text)
	if err != nil || len(stray) > 0 {
		// YAML may open with a brace too.
		if asYAML, yamlErr := parseYAML(text); yamlErr == nil {
			return asYAML, nil, nil
		}
	}
	return documents, stray, err
}

// withoutLogs blanks the containers' logs in the output of cluster-info dump, where
// they may look like objects. Lines keep their numbers. cutAt is the line of logs that never end.
func withoutLogs(text []byte) (kept []byte, cutAt int) {
	if !bytes.Contains(text, logsStart) {
		return text, 0
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		switch {
		case cutAt > 0:
			if bytes.Contains(line, logsEnd) { // A log need not end its last line.
				cutAt = 0
			}
			line = newline
		case bytes.HasPrefix(line, logsStart):
			cutAt, line = number, []byte("---\n")
		case bytes.HasPrefix(line, []byte("Cluster info dumped to ")):
			line = newline
		}
		kept = append(kept, line...)
	}
	return kept, cutAt
}

func isNull(n *node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// get returns the value at a path of keys, or nil.
func get(n *node, path ...string) *node {
	for _, key := range path {
		if n == nil || n.Kind != yaml.MappingNode {
			return nil
		}
		var found *node
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				found = n.Content[i+1]
			}
		}
		n = found
	}
	return n
}

func textAt(n *node, path ...string) string {
	if n = get(n, path...); isNull(n) {
		return ""
	}
	return n.Value
}

func tooDeep(line int) *input.Error {
	return place{line: line}.errorf("values are nested more than %d deep, as no Kubernetes object is", maxDepth)
}
