package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ksim/ksim/internal/simtest/draw"
)

// editorCheck returns what an editor does with a scenario's text.
func editorCheck(t *testing.T) func(text []byte) error {
	compiled, err := jsonschema.NewCompiler().Compile(editorSchemaPath)
	if err != nil {
		t.Fatal(err)
	}
	return func(text []byte) error { return compiled.Validate(asJSON(t, text)) }
}

func checkFilesInEditor(t *testing.T, glob string) {
	paths, err := filepath.Glob(glob)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", glob, err)
	}
	check := editorCheck(t)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			err = check(text)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestEditorsAcceptEveryExample(t *testing.T) { checkFilesInEditor(t, "../../scenarios/*.toml") }

func TestEditorsAcceptWhatTheLoaderDoes(t *testing.T) {
	check, loaded := editorCheck(t), 0
	for seed := range uint64(100) {
		files := draw.Scenario(seed)
		s, err := LoadFS(files, draw.Main)
		if err != nil {
			continue
		}
		loaded++
		for _, text := range [][]byte{files[draw.Main].Data, s.TOML()} {
			if err := check(text); err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
		}
	}
	if loaded < 90 {
		t.Errorf("only %d scenarios loaded", loaded)
	}
	// A part of a pool, another spelling, a count with an exponent, and a time with no unit.
	if err := check([]byte("extends = 'base.toml'\nnodes.w.count = 1e3\nscheduler.strategy = 'spradout'\napi.latency = 0")); err != nil {
		t.Error(err)
	}
}

func TestEditorsMarkMistakes(t *testing.T) {
	check := editorCheck(t)
	for text, named := range map[string]string{
		"untl = '1h'":                       "'untl'",
		"nodes.w.memroy = '1Gi'":            "'memroy'",
		"workloads.w.spec.nodeSelecter = 1": "'nodeSelecter'",
		"workloads.w.duration = { dist = 'exponential', meen = '1s' }": "'meen'",
		"events = [{ at = '1m' }]":                                     "'do'",
		"scheduler.ties = 'first'":                                     "/scheduler/ties",
		"scheduler.burst = 0":                                          "/scheduler/burst",
		"until = 30":                                                   "/until",
		"nodes.w.memory = '64GB'":                                      "/nodes/w/memory",
	} {
		if err := check([]byte(text)); err == nil || !strings.Contains(err.Error(), named) {
			t.Errorf("%s: got %v, want an error that names %s", text, err, named)
		}
	}
}
