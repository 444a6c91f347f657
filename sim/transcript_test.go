package sim_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata/transcripts")

// Each archive holds scenario.toml, the files that it names, and last the transcript of its run.
// After a change to a model, run this with -update: the diff shows just which calls and watch events it moved.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/transcripts/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no transcript (error: %v)", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got, golden := transcribe(t, archive), &archive.Files[len(archive.Files)-1]
			if *update {
				golden.Data = []byte(got)
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(golden.Data), got); diff != "" {
				t.Errorf("the transcript has changed; if that is meant, run go test ./sim -run Transcripts -update\n%s", diff)
			}
		})
	}
}

func transcribe(t *testing.T, archive *txtar.Archive) string {
	t.Helper()
	files := fstest.MapFS{}
	for _, file := range archive.Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	in, err := simtest.LoadFiles(files, "scenario.toml")
	if err != nil {
		t.Fatal(err)
	}
	var transcript strings.Builder
	if err := sim.RunTranscribed(t.Context(), in, &transcript); err != nil {
		t.Fatal(err)
	}
	return transcript.String()
}
