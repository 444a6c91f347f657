// Package policy reads the 2015 scheduler's Policy files.
package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/sim/source"
)

const (
	maxMiB    = 1
	maxWeight = 1_000_000
	// maxDepth is that of encoding/json, so checkSyntax has refused anything deeper.
	maxDepth = 10_000
)

// reader walks the file value by value. Decoding into structs would match keys in any
// case, let a repeated key win in silence, and lose the lines.
type reader struct {
	json   *document.JSON
	policy *source.Policy
}

// Read parses a Policy. The file's name is for messages.
func Read(from io.Reader, file string) (*source.Policy, error) {
	text, bad := input.ReadUTF8(from, maxMiB, "no Policy is so long")
	if bad != nil {
		return nil, bad.In(file)
	}
	if err := checkSyntax(text, file); err != nil {
		return nil, err
	}
	r := reader{json: document.NewJSON(text, 1, maxDepth), policy: &source.Policy{File: file}}
	if err := r.object("", r.field); err != nil {
		return nil, err
	}
	return r.policy, nil
}

// checkSyntax comes first, so that a file in another format is told so, and not what its first field lacks.
func checkSyntax(text []byte, file string) error {
	syntax, failed := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !failed {
		return nil
	}
	return &input.Error{
		File:    file,
		Line:    1 + bytes.Count(text[:syntax.Offset], []byte("\n")),
		Problem: fmt.Sprintf(`is not a Policy in JSON, which model "v1.1" needs: %v%s`, syntax, input.PasteHints(text)),
	}
}

// errorf places a mistake on the line that the reading has reached.
func (r reader) errorf(key, format string, args ...any) error {
	return &input.Error{File: r.policy.File, Line: r.json.Line(), Key: key, Problem: fmt.Sprintf(format, args...)}
}

// field reads the value of one of the Policy's own keys.
func (r reader) field(key string) error {
	switch key {
	case "kind":
		kind, err := r.json.Value()
		if err != nil || kind.Value != "Policy" {
			return r.errorf(key, `must be "Policy", which is what model "v1.1" reads`)
		}
		return nil
	case "apiVersion":
		return r.skip()
	case "predicates":
		given, err := r.list(key, r.predicate)
		if given && r.policy.Predicates == nil { // An empty list turns the defaults off too.
			r.policy.Predicates = []string{}
		}
		return err
	case "priorities":
		r.policy.Priorities = map[string]int{}
		given, err := r.list(key, r.priority)
		if !given {
			r.policy.Priorities = nil
		}
		return err
	case "extenders":
		_, err := r.list(key, r.extender)
		return err
	}
	return r.unmodelled(key, key, "kind", "apiVersion", "predicates", "priorities", "extenders")
}

// unmodelled notes a field and skips it, unless its key looks like a slip for a known one.
func (r reader) unmodelled(path, key string, known ...string) error {
	if hint := input.Suggest(key, known); hint != "" {
		return r.errorf(path, "is not a field of a Policy%s", hint)
	}
	if !slices.Contains(r.policy.Unmodelled, path) {
		r.policy.Unmodelled = append(r.policy.Unmodelled, path)
	}
	return r.skip()
}

func (r reader) skip() error {
	_, err := r.json.Value()
	return err
}

// rule is an item of "predicates", or of "priorities", where it has a weight.
type rule struct {
	name   string
	weight float64
}

func (r reader) rule(list string) (rule, error) {
	var read rule
	err := r.object(list, func(key string) (err error) {
		switch {
		case key == "name":
			read.name, err = r.name(list + ".name")
		case key == "weight" && list == "priorities":
			read.weight, err = r.weight(list + ".weight")
		default:
			err = r.unmodelled(list+"."+key, key, "name", "weight")
		}
		return err
	})
	if err == nil && read.name == "" {
		err = r.errorf(list, `each needs a "name"`)
	}
	return read, err
}

func (r reader) name(path string) (string, error) {
	value, err := r.json.Value()
	if err != nil || document.IsNull(value) {
		return "", err
	}
	if !document.IsString(value) {
		return "", r.errorf(path, "must be a text in quotes")
	}
	return value.Value, nil
}

func (r reader) weight(path string) (float64, error) {
	value, err := r.json.Value()
	if err != nil || document.IsNull(value) {
		return 0, err
	}
	weight, err := strconv.ParseFloat(value.Value, 64)
	if err != nil || document.IsString(value) {
		return 0, r.errorf(path, "must be a whole number from 1 to %d, without quotes", maxWeight)
	}
	return weight, nil
}

func (r reader) predicate() error {
	predicate, err := r.rule("predicates")
	if err != nil {
		return err
	}
	if !slices.Contains(r.policy.Predicates, predicate.name) {
		r.policy.Predicates = append(r.policy.Predicates, predicate.name)
	}
	return nil
}

func (r reader) priority() error {
	priority, err := r.rule("priorities")
	switch {
	case err != nil:
		return err
	case priority.weight < 1 || priority.weight > maxWeight || priority.weight != math.Trunc(priority.weight):
		return r.errorf("priorities", "%q needs a whole weight from 1 to %d", priority.name, maxWeight)
	case r.policy.Priorities[priority.name] != 0:
		return r.errorf("priorities", "%q is listed twice; keep one", priority.name)
	}
	r.policy.Priorities[priority.name] = int(priority.weight)
	return nil
}

// extender keeps only the URL, by which the whole extender is refused or ignored.
func (r reader) extender() error {
	extender, err := r.json.Value()
	if err != nil {
		return err
	}
	var url *document.Node
	for key, value := range document.Fields(extender) {
		if strings.EqualFold(key.Value, "urlPrefix") {
			url = value
		}
	}
	if !document.IsString(url) || url.Value == "" {
		return r.errorf("extenders", `each must be an object with a "urlPrefix"`)
	}
	r.policy.Extenders = append(r.policy.Extenders, url.Value)
	return nil
}

// object calls field for each key, to read that key's value.
func (r reader) object(path string, field func(key string) error) error {
	opened, err := r.json.Open()
	if err != nil || opened.Kind != document.Mapping {
		return r.errorf(path, "expected an object in { }; see the Policy format in docs/reference/legacy.md")
	}
	seen := map[string]bool{}
	for r.json.More() {
		key, err := r.json.Value()
		if err != nil {
			return err
		}
		if seen[key.Value] {
			return r.errorf(path, "%q is given twice; keep one", key.Value)
		}
		seen[key.Value] = true
		if err := field(key.Value); err != nil {
			return err
		}
	}
	return r.json.Close()
}

// list calls item to read each item. A null counts as a list that is not given.
func (r reader) list(path string, item func() error) (given bool, err error) {
	opened, err := r.json.Open()
	if err != nil || document.IsNull(opened) {
		return false, err
	}
	if opened.Kind != document.List {
		return false, r.errorf(path, "expected a list in [ ]; see the Policy format in docs/reference/legacy.md")
	}
	for r.json.More() {
		if err := item(); err != nil {
			return false, err
		}
	}
	return true, r.json.Close()
}
