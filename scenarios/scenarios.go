// Package scenarios embeds the examples. Each opens with the question that it
// answers, and stands alone, so that a printed copy runs anywhere.
package scenarios

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/ksim/ksim/internal/input"
)

//go:embed *.toml
var files embed.FS

//go:embed data/*.csv data/*.swf data/*.txt
var samples embed.FS

// Sample returns a made-up trace or catalogue, which a scenario names as "sample:NAME".
func Sample(name string) ([]byte, error) {
	text, err := samples.ReadFile("data/" + name)
	if err != nil {
		return nil, input.Errorf("there is no sample %q%s", name, input.Choices(name, list(samples, "data")))
	}
	return text, nil
}

// Files holds each example as NAME.toml.
func Files() fs.FS { return files }

// Names lists the examples.
func Names() []string { return list(files, ".") }

func list(embedded embed.FS, folder string) []string {
	entries, _ := embedded.ReadDir(folder) // an embedded folder is always readable
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".toml"))
	}
	return names
}

// Question returns the question that an example answers, or "" if there is no such example.
func Question(name string) string {
	text, _ := files.ReadFile(name + ".toml")
	first, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(strings.TrimPrefix(first, "#"))
}
