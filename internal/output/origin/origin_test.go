package origin_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/sim/scenario"
)

// This is the example of FIPS 180-4.
const sumOfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestFilesAreNamedByAsLittleOfTheirPathAsTellsThemApart(t *testing.T) {
	dir := t.TempDir()
	var notes origin.Notes
	for _, name := range []string{"shop/pods.json", "nodes.json", "bank/pods.json", "nodes.json"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte("abc"), 0o666)); err != nil {
			t.Fatal(err)
		}
		f, err := notes.Open(scenario.Path(path))
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := io.ReadAll(f); string(text) != "abc" {
			t.Errorf("%s reads as %q", name, text)
		}
		f.Close()
	}
	want := []origin.Input{{"bank/pods.json", sumOfABC}, {"nodes.json", sumOfABC}, {"shop/pods.json", sumOfABC}}
	if got := notes.Origin().Inputs; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	notes.AddWarnings([]string{filepath.Join(dir, "shop/pods.json") + ":3: odd"})
	if got := notes.Warnings([]string{"overloaded"}); !slices.Equal(got, []string{"overloaded", "shop/pods.json:3: odd"}) {
		t.Errorf("got %q", got)
	}
}
