package document

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

// plain returns a tree as encoding/json would decode it.
func plain(n *Node) any {
	switch {
	case n.Kind == Mapping:
		fields := map[string]any{}
		for key, value := range Fields(n) {
			fields[key.Value] = plain(value)
		}
		return fields
	case n.Kind == List:
		items := []any{}
		for _, item := range n.Content {
			items = append(items, plain(item))
		}
		return items
	case IsNull(n):
		return nil
	case IsString(n):
		return n.Value
	case n.Value == "true", n.Value == "false":
		return n.Value == "true"
	}
	return json.Number(n.Value)
}

func FuzzJSON(f *testing.F) {
	for _, text := range []string{
		`{"a": [1, -0.5e+3, true, false, null, {}], "b\n\u00e9\ud83d\ude00": "é\\\"", "a": []}`, "\"\xff\"", " 7\r\n",
		`{"a"}`, `{"a":}`, `{"a" 1}`, `{1: 2}`, `{"a": 1,}`, `[1,]`, `[,1]`, `[1 2]`, `[1}`, `{"a": 1]`, `[01]`, `[1.]`, `[-]`,
		`[+1]`, `[tru]`, `[nulll]`, `["\x"]`, "[\"\n\"]", `["a`, `["a\`, `[`, ``, `]`, `[1:2]`, `{"a",1}`,
		`["` + strings.Repeat("long", 3000) + `"]`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stream := NewStream(iotest.OneByteReader(strings.NewReader(text)), Limits{Bytes: 1 << 30, Values: 1 << 30, Depth: 10_000})
		walker := stream.JSON()
		n, err := walker.Borrow()
		_, hasMore := walker.next()
		if isValid := err == nil && !hasMore; isValid != json.Valid([]byte(text)) {
			t.Fatalf("%q: got the error %v, and encoding/json disagrees", text, err)
		}
		if err != nil || hasMore {
			return
		}
		var want any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(plain(n), want) {
			t.Errorf("%q: got %v, want %v (%v)", text, plain(n), want, err)
		}
		if want := 1 + strings.Count(text, "\n"); stream.Line() != want {
			t.Errorf("%q: ends in line %d, want %d", text, stream.Line(), want)
		}
	})
}

func TestPiecesKeepTheirLinesAndAnchors(t *testing.T) {
	pieces := NewPieces(Limits{Values: 100, Depth: 9, Aliased: 100})
	if _, err := pieces.Parse([]byte("- &a {k: v}\n"), 3); err != nil {
		t.Fatal(err)
	}
	n, err := pieces.Parse([]byte("- b\n- *a\n"), 20)
	if want := "[b@20 {k@3 v@3}]"; err != nil || spell(n) != want {
		t.Errorf("got %v, %v, want %s", n, err, want)
	}
	const bad = "- *a\n- b: c: d\n"
	_, err = pieces.Parse([]byte(bad), 30)
	wantError(t, bad, err, Error{Problem: BadSyntax, Line: 31})
}
