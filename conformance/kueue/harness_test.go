package kueue

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/conformance/kueue/internal/realkueue"
)

// The recordings in KSIM_SHARED were made with another harness around the same Kueue, so they check this one.
func TestHarnessRepeatsEarlierRecordings(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(sharedQueues(t), "*.json"))
	if len(files) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			want, blank := read(t, file), read(t, file)
			for i := range blank.Steps {
				blank.Steps[i].Outcome = nil
			}
			if diff := cmp.Diff(want.Steps, realkueue.Run(t, blank, idleCycles(0)).Steps); diff != "" {
				t.Errorf("-recorded +now:\n%s", diff)
			}
		})
	}
}

func TestHarnessSeesALoop(t *testing.T) {
	c := read(t, filepath.Join(sharedQueues(t), "odd", "preemption-loop.json"))
	if !realkueue.Run(t, c, idleCycles(0)).Looped {
		t.Error("no loop was seen")
	}
}

func sharedQueues(t *testing.T) string {
	shared := os.Getenv("KSIM_SHARED")
	if shared == "" {
		t.Skip("needs KSIM_SHARED")
	}
	return filepath.Join(shared, "data", "queues")
}

func read(t *testing.T, file string) *realkueue.Case {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var c realkueue.Case
	if err := json.Unmarshal(text, &c); err != nil {
		t.Fatal(err)
	}
	return &c
}
