package scenarios_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/scenarios"
	"github.com/ksim/ksim/sim"
)

var update = flag.Bool("update", false, "rewrite the hashes in testdata")

// A change that is not meant to alter results must leave every byte of every table as it is.
func TestTablesOfExamplesAreUnchanged(t *testing.T) {
	var hashes strings.Builder
	for _, name := range scenarios.Names() {
		hashes.WriteString(hashTables(t, name, simtest.LoadFile(t, name+".toml")))
	}
	compareHashes(t, "testdata/examples.sha256", hashes.String())
}

// hashTables runs a scenario, and returns a line for its metrics and one for each table.
func hashTables(t *testing.T, name string, in sim.Input) string {
	t.Helper()
	dir := t.TempDir()
	result, err := output.Run(t.Context(), in, output.Options{Dir: dir, Format: tables.CSV, NoPlots: true}, output.RunExtras{}, nil)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	metrics, err := json.Marshal(result.Metrics)
	if err != nil {
		t.Fatal(err)
	}
	lines := hashLine(metrics, name, "metrics")
	paths, _ := filepath.Glob(filepath.Join(dir, "*.csv"))
	for _, path := range paths {
		table, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines += hashLine(table, name, filepath.Base(path))
	}
	return lines
}

func hashLine(data []byte, name, table string) string {
	return fmt.Sprintf("%.8x %s %s\n", sha256.Sum256(data), name, table)
}

func compareHashes(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("results have changed; if that is meant, run this test with -update\n%s", diff)
	}
}
