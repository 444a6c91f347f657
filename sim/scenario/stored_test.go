package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// testdata/format1 holds scenario.toml files as the first release wrote them, with every
// key of that time among them. Users keep such files, so these must never be edited or written again.
func TestAStoredScenarioKeepsEveryValue(t *testing.T) {
	paths, err := filepath.Glob("testdata/format1/*.toml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scenario (error: %v)", err)
	}
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		now := valuesOf(t, mustLoad(t, string(stored)).TOML())
		for key, want := range valuesOf(t, stored) {
			if now[key] != want {
				t.Errorf("%s: %s was %s, and is now %q", path, key, want, now[key])
			}
		}
	}
}

// valuesOf returns a document's values by their paths.
func valuesOf(t *testing.T, text []byte) map[string]string {
	t.Helper()
	found := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				walk(path+"/"+key, inner)
			}
		case []any:
			for i, inner := range value {
				walk(fmt.Sprint(path, "/", i), inner)
			}
		default:
			found[path] = fmt.Sprintf("%#v", value)
		}
	}
	walk("", asJSON(t, text))
	return found
}
