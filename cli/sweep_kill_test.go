//go:build property

package cli_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAKilledSweepResumesToTheSameBytes(t *testing.T) {
	whole, broken := t.TempDir(), t.TempDir()
	want := runsOf(t, randomSweep(whole), whole)
	finished := func() int {
		entries, _ := os.ReadDir(filepath.Join(broken, "runs")) // There are none at first.
		n := 0
		for _, entry := range entries {
			if entry.Name()[0] == '0' {
				n++
			}
		}
		return n
	}

	// Each kill comes a random time after a random number of results, and the last during the merge.
	const runs = 24
	random := rand.New(rand.NewPCG(1, 2))
	midway := 0
	for finished() < runs {
		target := min(finished()+random.IntN(5), runs)
		sweep := randomSweep(broken, "--parallel", []string{"1", "2", "3"}[random.IntN(3)])
		if err := sweep.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); finished() < target && time.Now().Before(deadline); {
			time.Sleep(200 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		_ = sweep.Process.Kill() // It may have ended,
		_ = sweep.Wait()         // and otherwise reports the kill.
		switch n := finished(); {
		case n < target:
			t.Fatalf("the sweep stopped at %d results", n)
		case n > 0 && n < runs:
			midway++
		}
	}
	if midway == 0 {
		t.Error("no kill came midway")
	}
	t.Logf("%d kills came midway", midway)
	if diff := cmp.Diff(want, runsOf(t, randomSweep(broken), broken)); diff != "" {
		t.Error(diff)
	}
}
