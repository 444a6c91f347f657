package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ksim/ksim/internal/input"
)

// FuzzManifest holds that no list, however damaged, names a file outside its folder.
func FuzzManifest(f *testing.F) {
	f.Add(manifestHeader + "0000002a 7 \"plots/a.png\"\n")
	f.Add("0 0 \"../a\"\n")
	dir := f.TempDir()
	root, err := os.OpenRoot(dir)
	if err != nil {
		f.Fatal(err)
	}
	defer root.Close()
	f.Fuzz(func(t *testing.T, text string) {
		if err := root.WriteFile(manifestName, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		listed, err := (&Stage{dir: dir, root: root}).readManifest(manifestName)
		if _, refused := errors.AsType[*input.Error](err); err != nil && !refused {
			t.Fatalf("not an input error: %v", err)
		}
		for _, e := range listed {
			if !filepath.IsLocal(e.name) {
				t.Errorf("%q is outside the folder", e.name)
			}
		}
	})
}
