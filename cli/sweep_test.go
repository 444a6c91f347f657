//go:build slurm || property

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// randomSweep is a sweep of 24 runs, no two of which are alike.
func randomSweep(out string, more ...string) *exec.Cmd {
	return exec.Command("ksim", append([]string{
		"sweep", "burst", "--set", "workloads.web.count=300", "--set", `workloads.web.arrival={process="poisson",rate=100}`,
		"--vary", "scheduler.qps=20,50,200", "--vary", "scheduler.burst=10,100", "--seeds", "4", "--no-plots", "--out", out,
	}, more...)...)
}

func runsOf(t *testing.T, sweep *exec.Cmd, out string) string {
	t.Helper()
	if text, err := sweep.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	data, err := os.ReadFile(filepath.Join(out, "runs.csv"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
