// Package policy reads the 2015 scheduler's Policy files.
package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/source"
)

const maxMiB, maxWeight = 1, 1_000_000

// reader walks the file by tokens. Decoding into structs would match keys in any
// case, let a repeated key win in silence, and lose the lines.
type reader struct {
	*json.Decoder
	data   []byte
	policy *source.Policy
}

// Read parses a Policy. The file's name is for messages.
func Read(from io.Reader, file string) (*source.Policy, error) {
	data, bad := input.ReadUTF8(from, maxMiB, "no Policy is so long")
	if bad != nil {
		return nil, bad.In(file)
	}
	r := reader{json.NewDecoder(bytes.NewReader(data)), data, &source.Policy{File: file}}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, r.errorAt(syntax.Offset, "", `is not a Policy in JSON, which model "v1.1" needs: %v%s`, syntax, input.PasteHints(data))
	}
	if err := r.object("", r.field); err != nil {
		return nil, err
	}
	return r.policy, nil
}

func (r reader) errorAt(offset int64, key, format string, args ...any) error {
	line := 1 + bytes.Count(r.data[:offset], []byte("\n"))
	return &input.Error{File: r.policy.File, Line: line, Key: key, Problem: fmt.Sprintf(format, args...)}
}

func (r reader) errorf(key, format string, args ...any) error {
	return r.errorAt(r.InputOffset(), key, format, args...)
}

func (r reader) field(key string) error {
	switch key {
	case "kind":
		var kind string
		if r.Decode(&kind) != nil || kind != "Policy" {
			return r.errorf(key, `must be "Policy", which is what model "v1.1" reads`)
		}
		return nil
	case "apiVersion":
		return r.Decode(new(json.RawMessage))
	case "predicates":
		return r.list(key, func() { r.policy.Predicates = []string{} }, r.predicate)
	case "priorities":
		return r.list(key, func() { r.policy.Priorities = map[string]int{} }, r.priority)
	case "extenders":
		return r.list(key, func() {}, r.extender)
	}
	return r.other(key, key, "kind", "apiVersion", "predicates", "priorities", "extenders")
}

// other skips a field that is not modelled, unless it looks like a slip for a known one.
func (r reader) other(path, key string, known ...string) error {
	if hint := input.Suggest(key, known); hint != "" {
		return r.errorf(path, "is not a field of a Policy%s", hint)
	}
	if !slices.Contains(r.policy.Unmodelled, path) {
		r.policy.Unmodelled = append(r.policy.Unmodelled, path)
	}
	return r.Decode(new(json.RawMessage))
}

// rule reads a predicate, or with a place for its weight a priority.
func (r reader) rule(list string, weight *float64) (name string, err error) {
	err = r.object(list, func(key string) error {
		switch {
		case key == "name":
			if r.Decode(&name) != nil {
				return r.errorf(list+".name", "must be a text in quotes")
			}
		case key == "weight" && weight != nil:
			if r.Decode(weight) != nil {
				return r.errorf(list+".weight", "must be a whole number from 1 to %d, without quotes", maxWeight)
			}
		default:
			return r.other(list+"."+key, key, "name", "weight")
		}
		return nil
	})
	if err == nil && name == "" {
		err = r.errorf(list, `each needs a "name"`)
	}
	return name, err
}

func (r reader) predicate() error {
	name, err := r.rule("predicates", nil)
	if !slices.Contains(r.policy.Predicates, name) {
		r.policy.Predicates = append(r.policy.Predicates, name)
	}
	return err
}

func (r reader) priority() error {
	var weight float64
	name, err := r.rule("priorities", &weight)
	switch {
	case err != nil:
		return err
	case weight < 1 || weight > maxWeight || weight != float64(int(weight)):
		return r.errorf("priorities", "%q needs a whole weight from 1 to %d", name, maxWeight)
	case r.policy.Priorities[name] != 0:
		return r.errorf("priorities", "%q is listed twice; keep one", name)
	}
	r.policy.Priorities[name] = int(weight)
	return nil
}

// extender keeps only the URL, by which the whole extender is refused or ignored.
func (r reader) extender() error {
	var extender struct {
		URL string `json:"urlPrefix"`
	}
	if r.Decode(&extender) != nil || extender.URL == "" {
		return r.errorf("extenders", `each must be an object with a "urlPrefix"`)
	}
	r.policy.Extenders = append(r.policy.Extenders, extender.URL)
	return nil
}

// object calls field for each key, to read that key's value.
func (r reader) object(path string, field func(key string) error) error {
	if token, _ := r.Token(); token != json.Delim('{') {
		return r.errorf(path, "expected an object in { }; see the Policy format in docs/legacy.md")
	}
	seen := map[string]bool{}
	for r.More() {
		token, err := r.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if seen[key] {
			return r.errorf(path, "%q is given twice; keep one", key)
		}
		seen[key] = true
		if err := field(key); err != nil {
			return err
		}
	}
	_, err := r.Token()
	return err
}

// list calls begin and then item for each item. A null counts as no list at all.
func (r reader) list(path string, begin func(), item func() error) error {
	switch token, err := r.Token(); {
	case err == nil && token == nil:
		return nil
	case token != json.Delim('['):
		return r.errorf(path, "expected a list in [ ]; see the Policy format in docs/legacy.md")
	}
	for begin(); r.More(); {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := r.Token()
	return err
}
