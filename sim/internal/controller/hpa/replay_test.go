package hpa_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ksim/ksim/internal/simtest"
)

// rescales lists a run's, each as the second of its sync and the new replicas.
func rescales(o *simtest.Outcome) string {
	var all []string
	for _, row := range o.Scaling {
		all = append(all, fmt.Sprintf("%d %d", time.Duration(row.At)/time.Second, row.Count))
	}
	return strings.Join(all, ", ")
}

func TestRecordingsOfTheRealController(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no recording (error: %v)", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files := fstest.MapFS{}
			for _, file := range archive.Files {
				files[file.Name] = &fstest.MapFile{Data: file.Data}
			}
			wantRescales(t, runFiles(t, files), strings.TrimSpace(string(files["rescales"].Data)))
		})
	}
}

func runFiles(t *testing.T, files fstest.MapFS) *simtest.Outcome {
	t.Helper()
	in, err := simtest.LoadFiles(files, "scenario.toml")
	if err != nil {
		t.Fatal(err)
	}
	return simtest.RunInput(t, in)
}

func wantRescales(t *testing.T, o *simtest.Outcome, want string) {
	t.Helper()
	if got := rescales(o); got != want {
		t.Errorf("it scales at\n%s\nand should at\n%s", got, want)
	}
}
