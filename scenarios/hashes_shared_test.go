//go:build shared

package scenarios_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

// A case that uses what ksim does not have yet is listed as refused.
func TestTablesOfCasesAreUnchanged(t *testing.T) {
	cases := simtest.SharedFile(t, "cases")
	var hashes strings.Builder
	err := fs.WalkDir(os.DirFS(cases), ".", func(path string, _ fs.DirEntry, err error) error {
		name, isCase := strings.CutSuffix(path, ".toml")
		if err != nil || !isCase {
			return err
		}
		if in, ok := accepted(filepath.Join(cases, path)); ok {
			_, lines := hashTables(t, name, in)
			hashes.WriteString(lines)
		} else {
			hashes.WriteString("refused " + name + "\n")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	compareHashes(t, "testdata/cases.sha256", hashes.String())
}

func accepted(path string) (in sim.Input, ok bool) {
	sc, err := scenario.Load(path)
	if err == nil {
		in, err = load.Input(sc, load.FromDisk)
	}
	if err == nil {
		_, err = sim.Validate(in)
	}
	return in, err == nil
}
