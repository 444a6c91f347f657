package schedconfig

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/tree"
)

const (
	configKind = "KubeSchedulerConfiguration"

	maxMiB        = 16
	maxSeparators = 500_000
	// maxValues and maxDepth bound a configuration, with its aliases written out.
	maxValues = 100_000
	maxDepth  = 50
)

// finder looks through a file's documents, Lists and ConfigMaps.
type finder struct {
	file     string
	expander *document.Expander
	configs  []*tree.Node
	// policyLine is the line of a Policy, or 0 if there is none.
	policyLine int
	// values counts those of all the configurations so far.
	values int
}

// lineMap turns a line of some text, such as a ConfigMap's value, into a line of the file that holds the text.
type lineMap func(int) int

func find(from io.Reader, file string) (*finder, error) {
	const advice = "give only the scheduler's configuration"
	text, bad := input.ReadUTF8(from, maxMiB, advice)
	if bad != nil {
		return nil, bad.In(file)
	}
	f := &finder{file: file, expander: document.NewExpander(maxValues, maxDepth)}
	if input.CountMarks(text, "\n,") > maxSeparators {
		return nil, f.errorf(0, "holds more than %d lines and commas; %s", maxSeparators, advice)
	}
	return f, f.searchText(text, func(line int) int { return line })
}

func (f *finder) errorf(line int, format string, args ...any) error {
	return &input.Error{File: f.file, Line: line, Problem: fmt.Sprintf(format, args...)}
}

func (f *finder) tooLarge(line int) error {
	return f.errorf(line, "has more than %d values or %d levels, with its aliases written out", maxValues, maxDepth)
}

// explain words a mistake in the YAML of text for the user. It returns any other error as it is.
func (f *finder) explain(err error, text []byte, lines lineMap) error {
	bad, ok := errors.AsType[*document.Error](err)
	if !ok {
		return err
	}
	switch bad.Problem {
	case document.BadSyntax:
		return f.errorf(lines(bad.Line), "is not YAML or JSON: %s%s", bad.Detail, input.YAMLHints(text))
	case document.TooDeep, document.TooManyAliased:
		return f.tooLarge(lines(bad.Line))
	default:
		return f.errorf(lines(bad.Line), "%s", bad.Problem)
	}
}

func (f *finder) searchText(text []byte, lines lineMap) error {
	for doc, err := range document.YAML(text) {
		if err == nil {
			err = f.searchEach(doc, lines)
		}
		if err != nil {
			return f.explain(err, text, lines)
		}
	}
	return nil
}

func (f *finder) searchEach(parent *document.Node, lines lineMap) error {
	if parent == nil {
		return nil
	}
	for _, object := range parent.Content {
		if err := f.search(object, lines); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) search(object *document.Node, lines lineMap) error {
	switch kind := kindOf(object); {
	case object.Kind == document.List:
		return f.searchEach(object, lines)
	case kind == configKind:
		return f.addConfig(object, lines)
	case kind == "Policy":
		// Other projects have a kind of this name, in an API group with a dot.
		if !strings.Contains(document.Text(object, "apiVersion"), ".") {
			f.policyLine = lines(object.Line)
		}
	case kind == "ConfigMap":
		return f.searchData(document.Get(object, "data"), lines)
	case strings.HasSuffix(kind, "List"):
		return f.searchEach(document.Get(object, "items"), lines)
	}
	return nil
}

// kindOf returns an object's kind. A Policy need not name its own, and the items of a ConfigMapList do not.
func kindOf(object *document.Node) string {
	if kind := document.Text(object, "kind"); kind != "" {
		return kind
	}
	if document.Get(object, "predicates") != nil || document.Get(object, "priorities") != nil {
		return "Policy"
	}
	if document.Get(object, "data") != nil {
		return "ConfigMap"
	}
	return ""
}

// addConfig expands the aliases of a configuration alone, so that those of the file's other objects do not matter.
func (f *finder) addConfig(object *document.Node, lines lineMap) error {
	if err := f.expander.Expand(object); err != nil {
		return err
	}
	config, err := f.convert(object, lines)
	if err != nil {
		return err
	}
	f.configs = append(f.configs, config)
	return nil
}

var mentionsKind = regexp.MustCompile(`kind["']?\s*:\s*["']?(` + configKind + `|Policy)\b`)

// searchData looks through the values of a ConfigMap.
func (f *finder) searchData(data *document.Node, lines lineMap) error {
	for _, value := range document.Fields(data) {
		if !mentionsKind.MatchString(value.Value) {
			continue
		}
		err := f.searchText([]byte(value.Value), func(line int) int {
			if value.Style&yaml.LiteralStyle == 0 { // Only in a | block is each line of the text a line of the file.
				return lines(value.Line)
			}
			return lines(value.Line + line)
		})
		if err != nil && strings.Contains(value.Value, configKind) {
			return err
		}
	}
	return nil
}
