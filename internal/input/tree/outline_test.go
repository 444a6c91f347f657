package tree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// list describes each node below n in order, as "line path value".
func list(n *Node, path string) []string {
	var rows []string
	add := func(key string, child *Node) {
		rows = append(rows, fmt.Sprintf("%d %s%s %s", child.Pos.Line, path, key, child.Describe()))
		rows = append(rows, list(child, path+key+".")...)
	}
	for i, item := range n.Items {
		add(fmt.Sprint(i), item)
	}
	for _, key := range n.Keys() {
		add(key, n.Get(key))
	}
	return rows
}

func TestEachValueKeepsItsLineOrderAndSpelling(t *testing.T) {
	const text = `z = 1_000 # not = "a key" [nor.a.table]
"a\u0062" . 'c#' = 1e3
note = """
[[events]]
\""" ends with a quote""""
[[events]]
when = 1979-05-27 07:32:00 # a space within
list = [
  0x10, # ]
  ['C:\', ""],
  { y = 0.50,
    x.on = true },
]
[other]
[[events]]
list.b = +1
list.a = "}"
[events.last]
`
	want := []string{
		`1 z 1_000`,
		`2 ab a table`,
		`2 ab.c# 1e3`,
		`3 note the text "[[events]]\n\"\"\" ends with a quote\""`,
		`6 events a list`,
		`6 events.0 a table`,
		`7 events.0.when 1979-05-27 07:32:00`,
		`8 events.0.list a list`,
		`9 events.0.list.0 0x10`,
		`10 events.0.list.1 a list`,
		`10 events.0.list.1.0 the text "C:\\"`,
		`10 events.0.list.1.1 the text ""`,
		`11 events.0.list.2 a table`,
		`11 events.0.list.2.y 0.50`,
		`12 events.0.list.2.x a table`,
		`12 events.0.list.2.x.on true`,
		`15 events.1 a table`,
		`16 events.1.list a table`,
		`16 events.1.list.b +1`,
		`17 events.1.list.a the text "}"`,
		`18 events.1.last a table`,
		`14 other a table`,
	}
	root, err := Parse([]byte(text), Pos{})
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(want, list(root, "")); d != "" {
		t.Error(d)
	}
}

// wantMistake checks the start of a text's error, with either ending of lines.
func wantMistake(t *testing.T, text, want string) {
	t.Helper()
	for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
		_, err := Parse([]byte(text), Pos{File: "f"})
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.ContainsAny(err.Error(), "\r\n") {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestAKeyIsDefinedOnce(t *testing.T) {
	for text, place := range map[string]string{
		"a = 1\na = 2":                 "2: a",
		"a.b = 1\na = 2":               "2: a",
		"a = 1\na.b = 2":               "2: a",
		"a = { b = 1 }\na.c = 2":       "2: a",
		"a = { b = 1 }\n[a.c]":         "2: a",
		"a = [{ b = 1 }]\n[[a]]":       "2: a",
		"a = { b.c = 1,\nb = 2 }":      "2: a.b",
		"a.b = 1\n[a]":                 "2: a",
		"[a]\n[a]":                     "2: a",
		"[a]\n[[a]]":                   "2: a",
		"[[a]]\n[a]":                   "2: a",
		"[a.b]\n[a]\nb.c = 1":          "3: a.b",
		"a = [{}, { b = 1,\n'b' = 2}]": "2: a.1.b",
	} {
		wantMistake(t, text, "f:"+place+": not valid TOML: it is already defined, on line 1")
	}
	if _, err := Parse([]byte("[a.b.c]\n[a]\nx.y = 1\nx.z = 2\n[a.x.w]\n[a.b]"), Pos{}); err != nil {
		t.Errorf("a parent may get its header later: %v", err)
	}
}

func TestSyntaxErrorsNameTheirLine(t *testing.T) {
	const before, after = "[[events]]\nat = 1\n", "\n[[events]]\nat = 2\n"
	for line, want := range map[string]string{
		"a =":             "3: not valid TOML: expected value but found the end of the line",
		"a":               "3: not valid TOML: expected '.' or '=', but got the end of the line",
		"= 1":             "3: not valid TOML: expected a key",
		"[a":              "3: not valid TOML: expected '.' or ']' to end table name, but got the end of the line",
		`a = "b`:          "3: not valid TOML: the line ends before the closing quote",
		`a = "b\`:         "3: not valid TOML: invalid escape",
		`a = """b`:        `3: not valid TOML: the text that starts here with """ is never closed`,
		"a = 1 b = 2":     "3: not valid TOML: expected the end of the line, but got 'b'",
		"a = [\n1,\n01]":  `5: not valid TOML: Invalid integer "01"`,
		"a = [\n1\n2]":    "5: not valid TOML: expected a comma",
		"\x01":            "3: not valid TOML: TOML files cannot contain control characters",
		"a = yes\nat = 3": `3: not valid TOML: expected value but found "yes"`,
	} {
		wantMistake(t, before+line+after, "f:"+want)
	}
	wantMistake(t, "a = [\n1,\n", "f:2: not valid TOML: unexpected end of the file")
}
