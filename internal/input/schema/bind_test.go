package schema_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

type (
	document struct {
		Events []event `key:"events"`
		Extra  *event  `key:"extra" whole:""`
	}
	event struct {
		Do    string `key:"do" required:"" enum:"fail,drain"`
		Force bool   `key:"force" default:"false"`
		Steps []step `key:"steps"`
	}
	step struct {
		Name string `key:"*"`
		Size int    `key:"size" default:"2" max:"9"`
	}
)

var grammar = schema.NewSchema([]schema.Rule{schema.Defaults[event](func(at schema.Cursor) {
	if at.Is("do", "fail") {
		at.Default("force", "true")
	}
})})

func parse(t *testing.T, text string) *tree.Node {
	t.Helper()
	root, err := tree.Parse([]byte(text), tree.Pos{File: "f"})
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestArrayOfTables(t *testing.T) {
	root := parse(t, "events = [{ do = 'fail' }, { steps = { b = {}, a = { size = 3 } }, do = 'drain' }]")
	var got document
	if _, err := grammar.Bind(root, &got); err != nil {
		t.Fatal(err)
	}
	want := document{Events: []event{{Do: "fail", Force: true}, {Do: "drain", Steps: []step{{"b", 2}, {"a", 3}}}}}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
	if d := cmp.Diff(`[[events]]
do = "fail"
force = true

[[events]]
do = "drain"
force = false

[events.steps.b]
size = 2

[events.steps.a]
size = 3
`, string(tree.Encode(root))); d != "" {
		t.Error(d)
	}
}

func TestErrorsNameTheLineWithinAnArray(t *testing.T) {
	_, err := grammar.Bind(parse(t, "[[events]]\ndo = 'fail'\nforce = 1\n[[events]]\n[events.steps.a]\nsize = 10"), new(document))
	if d := cmp.Diff(`f:3: events.0.force: must be true or false, not 1
f:4: events.1.do: is required
f:6: events.1.steps.a.size: must be at most 9, not 10`, fmt.Sprint(err)); d != "" {
		t.Error(d)
	}
}

func TestShapeAt(t *testing.T) {
	for want, path := range map[schema.Shape][]string{
		schema.Whole:  {"extra"},
		schema.Named:  {"events", "0", "steps"},
		schema.Merged: {"events", "0", "steps", "a"},
	} {
		if got := grammar.ShapeAt(reflect.TypeFor[document](), path); got != want {
			t.Errorf("ShapeAt(%v) = %d, want %d", path, got, want)
		}
	}
}
