package scenario

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/BurntSushi/toml"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/internal/input/tree"
)

// pool is three lines long, so what follows it starts on line 4.
const pool = "[nodes.w]\ncpu = 4\nmemory = \"8Gi\"\n"

// web opens a workload, whose keys start on line 5.
const web = pool + "[workloads.web]\n"

// loadText loads text as s.toml.
func loadText(text string, sets ...string) (*Scenario, error) {
	return LoadFS(fstest.MapFS{"s.toml": {Data: []byte(text)}}, "s.toml", sets...)
}

func mustLoad(t testing.TB, text string, sets ...string) *Scenario {
	t.Helper()
	s, err := loadText(text, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// asJSON reads a TOML document with the library alone, into the types of package json.
func asJSON(t *testing.T, text []byte) any {
	t.Helper()
	var root any
	if err := toml.Unmarshal(text, &root); err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(root)
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

// diff compares everything but where a Scenario came from.
func diff(want, got any) string {
	return cmp.Diff(want, got, cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.IgnoreTypes(source{}, tree.Pos{}))
}

func wantEqual(t *testing.T, want, got any) {
	t.Helper()
	if d := diff(want, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}
