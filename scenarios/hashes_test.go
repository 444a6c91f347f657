package scenarios_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

var update = flag.Bool("update", false, "rewrite the hashes in testdata")

// hashTables runs a scenario, and returns a line for its metrics and one for each table.
func hashTables(t *testing.T, name string, in sim.Input) (*record.Result, string) {
	t.Helper()
	dir := t.TempDir()
	options := output.Options{Dir: dir, Format: tables.CSV, NoPlots: true}
	result, err := output.Run(t.Context(), in, options, output.RunExtras{}, nil)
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
	return result, lines
}

func hashLine(data []byte, name, table string) string {
	return fmt.Sprintf("%.8x %s %s\n", sha256.Sum256(data), name, table)
}

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }

// roundsAsRecorded reports whether this build does floating point as the one that recorded the hashes.
// That was for amd64, with no fused multiply-add, which Go uses on other processors and with GOAMD64=v3.
func roundsAsRecorded() bool {
	x := math.Nextafter(1, 2)
	fuses := multiplyAdd(x, x, -float64(x*x)) != 0
	return runtime.GOARCH == "amd64" && !fuses
}

// compareHashes fails on any difference, unless rounding could explain it. Then it skips, and says so.
func compareHashes(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if !roundsAsRecorded() {
			t.Fatal("record the hashes on amd64, with GOAMD64=v1")
		}
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n"))
	switch {
	case diff == "":
	case roundsAsRecorded():
		t.Errorf("results have changed; if that is meant, run this test with -update\n%s", diff)
	default:
		t.Skipf("the hashes differ, but this build may round the last bit of a draw otherwise than amd64 does\n%s", diff)
	}
}
