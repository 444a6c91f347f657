package schedconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
)

const (
	kind                  = "KubeSchedulerConfiguration"
	maxMiB, maxSeparators = 16, 500_000
	// maxValues and maxDepth bound what aliases can expand to.
	maxValues, maxDepth = 100_000, 50
)

// finder looks through a file's documents, Lists and ConfigMaps.
type finder struct {
	file    string
	configs []*tree.Node
	// policy is the line of a Policy, if there is one.
	policy int
	values int
}

// lines turns a line of some text into a line of the file that holds the text.
type lines func(int) int

func find(from io.Reader, file string) (*finder, error) {
	const advice = "give only the scheduler's configuration"
	f := &finder{file: file}
	data, bad := input.ReadUTF8(from, maxMiB, advice)
	if bad != nil {
		return nil, bad.In(file)
	}
	if input.CountMarks(data, "\n,") > maxSeparators {
		return nil, f.errorf(0, "holds more than %d lines and commas; %s", maxSeparators, advice)
	}
	return f, f.searchText(data, func(line int) int { return line })
}

func (f *finder) errorf(line int, format string, args ...any) error {
	return &input.Error{File: f.file, Line: line, Problem: fmt.Sprintf(format, args...)}
}

var syntaxPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (f *finder) searchText(data []byte, at lines) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			line, _ := strconv.Atoi(syntaxPrefix.ReplaceAllString(syntaxPrefix.FindString(err.Error()), "$1"))
			return f.errorf(at(line), "is not YAML or JSON: %s%s", syntaxPrefix.ReplaceAllString(err.Error(), ""), input.YAMLHints(data))
		}
		if err := f.searchEach(&document, at); err != nil {
			return err
		}
	}
}

func (f *finder) searchEach(parent *yaml.Node, at lines) error {
	for _, object := range parent.Content {
		if err := f.search(object, at); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) search(object *yaml.Node, at lines) error {
	switch is := field(object, "kind").Value; {
	case object.Kind == yaml.SequenceNode:
		return f.searchEach(object, at)
	case is == kind:
		config, err := f.convert(object, at, 0)
		f.configs = append(f.configs, config)
		return err
	case is == "Policy" && !strings.Contains(field(object, "apiVersion").Value, "."), // other projects have a kind of that name
		is == "" && field(object, "predicates").Kind+field(object, "priorities").Kind != 0:
		f.policy = at(object.Line)
	case is == "ConfigMap" || is == "" && field(object, "data").Kind != 0: // the items of a typed List have no kind
		return f.searchData(field(object, "data"), at)
	case strings.HasSuffix(is, "List"):
		return f.searchEach(field(object, "items"), at)
	}
	return nil
}

var mentionsKind = regexp.MustCompile(`kind["']?\s*:\s*["']?(` + kind + `|Policy)\b`)

func (f *finder) searchData(data *yaml.Node, at lines) error {
	for _, text := range data.Content {
		if !mentionsKind.MatchString(text.Value) {
			continue
		}
		err := f.searchText([]byte(text.Value), func(line int) int {
			if text.Style&yaml.LiteralStyle == 0 { // its lines are not the file's
				line = 0
			}
			return at(text.Line + line)
		})
		if err != nil && strings.Contains(text.Value, kind) {
			return err
		}
	}
	return nil
}

// field returns a mapping's value, or an empty node.
func field(object *yaml.Node, key string) *yaml.Node {
	for i := 0; object.Kind == yaml.MappingNode && i+1 < len(object.Content); i += 2 {
		if object.Content[i].Value == key {
			return object.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// convert makes a tree that package bind can read. A key whose value is null is left out.
func (f *finder) convert(from *yaml.Node, at lines, depth int) (*tree.Node, error) {
	node := &tree.Node{Pos: tree.Pos{File: f.file, Line: at(from.Line)}}
	if f.values++; f.values > maxValues || depth > maxDepth {
		return nil, f.errorf(node.Pos.Line, "has more than %d values or %d levels, with its aliases written out", maxValues, maxDepth)
	}
	switch from.Kind {
	case yaml.AliasNode:
		return f.convert(from.Alias, at, depth+1)
	case yaml.MappingNode:
		return node, f.fill(node, from, at, depth)
	case yaml.SequenceNode:
		node.Kind = tree.Array
		for _, item := range from.Content {
			converted, err := f.convert(item, at, depth+1)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, converted)
		}
	default:
		node.Kind, node.Text = scalar(from)
	}
	return node, nil
}

func (f *finder) fill(table *tree.Node, from *yaml.Node, at lines, depth int) error {
	var bases []*tree.Node
	for i := 0; i+1 < len(from.Content); i += 2 {
		key := from.Content[i]
		if from.Content[i+1].ShortTag() == "!!null" {
			continue
		}
		value, err := f.convert(from.Content[i+1], at, depth+1)
		switch {
		case err != nil:
			return err
		case key.ShortTag() == "!!merge":
			bases = append(append(bases, value), value.Items...)
		case table.Get(key.Value) != nil:
			return f.errorf(at(key.Line), "the key %q is given twice", key.Value)
		default:
			value.Pos.Line = at(key.Line)
			table.Put(key.Value, value)
		}
	}
	for _, base := range bases {
		for _, key := range base.Keys() {
			if table.Get(key) == nil {
				table.Put(key, base.Get(key))
			}
		}
	}
	return nil
}

func scalar(from *yaml.Node) (tree.Kind, string) {
	var value any
	if from.Decode(&value) != nil {
		return tree.String, from.Value
	}
	switch value := value.(type) {
	case bool:
		return tree.Bool, strconv.FormatBool(value)
	case int, int64:
		return tree.Integer, fmt.Sprint(value)
	case float64, uint64:
		return tree.Float, fmt.Sprint(value)
	}
	return tree.String, from.Value
}
