package document

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// spell writes a tree on one line, with each scalar's line after an @.
func spell(n *Node) string {
	var members []string
	for _, member := range n.Content {
		members = append(members, spell(member))
	}
	switch n.Kind {
	case Mapping:
		return "{" + strings.Join(members, " ") + "}"
	case List:
		return "[" + strings.Join(members, " ") + "]"
	}
	if IsNull(n) {
		return fmt.Sprint("~@", n.Line)
	}
	return fmt.Sprint(n.Value, "@", n.Line)
}

// expandPart expands and returns only the value at a path of a text's first document.
func expandPart(text string, path ...string) (*Node, error) {
	const maxAliased, maxDepth = 12, 3
	for document, err := range YAML([]byte(text)) {
		if err != nil {
			return nil, err
		}
		part := Get(document.Content[0], path...)
		return part, NewExpander(maxAliased, maxDepth).Expand(part)
	}
	return nil, errors.New("no document")
}

func wantError(t *testing.T, text string, err error, want Error) {
	t.Helper()
	got, ok := errors.AsType[*Error](err)
	if !ok || got.Problem != want.Problem || got.Line != want.Line {
		t.Errorf("%q: got %v, want %v", text, err, &want)
	}
}

func TestYAMLAndJSONGiveTheSameTree(t *testing.T) {
	const text = "{\"a\": [1.50, true,\n null],\n\n \"b\": {\"c\": \"d\"}}"
	const want = "{a@1 [1.50@1 true@1 ~@2] b@4 {c@4 d@4}}"
	if n, err := expandPart(text); err != nil || spell(n) != want {
		t.Errorf("as YAML: got %v, %v", n, err)
	}
	if n, err := NewJSON([]byte(text), 1, 3).Value(); err != nil || spell(n) != want {
		t.Errorf("as JSON: got %v, %v", n, err)
	}
}

func TestLaterKeysWinAMergeAndWithinItEarlierSources(t *testing.T) {
	// The anchors lie outside the part that is expanded, and so does a cycle.
	const text = "a: &a {x: a, w: a}\nb: &b {w: b, z: b}\ncycle: &c [*c]\npart: {z: own, <<: [*a, *b], x: null}"
	n, err := expandPart(text, "part")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := spell(n), "{z@2 b@2 w@1 a@1 x@4 ~@4}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestYAMLErrorsHaveTheirLine(t *testing.T) {
	for text, want := range map[string]Error{
		"a: b\nc: d: e":                         {Problem: BadSyntax, Line: 2},
		"a: b\nc: &c [*c]":                      {Problem: TooManyAliased, Line: 2},
		"a: &a [1, 2, 3]\nb: [*a, *a, *a,\n*a]": {Problem: TooManyAliased, Line: 3},
		"a: b\nc: [[[1]]]":                      {Problem: TooDeep, Line: 2},
		"a: &a [[1]]\nb: [*a]":                  {Problem: TooDeep, Line: 2},
		"a: b\n<<: text":                        {Problem: BadMerge, Line: 2},
	} {
		_, err := expandPart(text)
		wantError(t, text, err, want)
	}
}

func TestJSONErrorsHaveTheirLine(t *testing.T) {
	for text, want := range map[string]Error{
		"[1,\n2 3]":   {Problem: BadSyntax, Line: 11},
		"[1,\n2":      {Problem: CutShort, Line: 11},
		"[\n[\n[1]]]": {Problem: TooDeep, Line: 12},
	} {
		_, err := NewJSON([]byte(text), 10, 2).Value()
		wantError(t, text, err, want)
	}
}

func TestAJSONListCanBeReadItemByItem(t *testing.T) {
	walker := NewJSON([]byte("[{\"a\": 1},\n{\"b\": 2}\n] and more"), 1, 2)
	if list, err := walker.Open(); err != nil || list.Kind != List {
		t.Fatalf("got %v, %v", list, err)
	}
	var items []string
	for walker.More() {
		item, err := walker.Value()
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, spell(item))
	}
	if err := walker.Close(); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%s, line %d, rest %q", items, walker.Line(), walker.text.ahead)
	if want := `[{a@1 1@1} {b@2 2@2}], line 3, rest " and more"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
