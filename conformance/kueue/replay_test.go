package kueue

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// replayer is a test of ksim's that replays a folder of recordings.
type replayer struct{ dir, test string }

// store replaces the recordings that the test replays by default.
func (p replayer) store(t *testing.T, recordings []*recording) {
	dir := filepath.Join(p.dir, "testdata", "cases")
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	write(t, dir, recordings)
}

func write(t *testing.T, dir string, recordings []*recording) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, r := range recordings {
		text, err := json.Marshal(r.Case)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, r.About+".json"), append(text, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// replay returns what the test said of each recording that it did not pass.
// It runs in a process of its own, since ksim and Kueue are built on different versions of Kubernetes.
func (p replayer) replay(t *testing.T, recordings []*recording) map[string]string {
	dir := t.TempDir()
	write(t, dir, recordings)
	command := exec.Command("go", "-C", p.dir, "test", "-json", "-count=1", "-run", "^"+p.test+"$", ".", "-cases", dir)
	output, err := command.CombinedOutput()

	said, passed, failed := map[string]string{}, map[string]bool{}, map[string]bool{}
	for line := range bytes.Lines(output) {
		var event struct{ Action, Test, Output string }
		if json.Unmarshal(line, &event) == nil {
			name := strings.TrimSuffix(path.Base(event.Test), ".json")
			said[name] += event.Output
			passed[name] = passed[name] || event.Action == "pass"
			failed[name] = failed[name] || event.Action == "fail"
		}
	}
	differences := map[string]string{}
	for _, r := range recordings {
		switch {
		case failed[r.About]:
			differences[r.About] = said[r.About]
		case !passed[r.About]:
			t.Fatalf("%s did not replay %s (%v):\n%s", p.test, r.About, err, output[max(len(output)-4000, 0):])
		}
	}
	return differences
}
