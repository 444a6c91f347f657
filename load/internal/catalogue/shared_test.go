//go:build shared

package catalogue

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

// The totals were added up separately, with Python's csv module.
func TestTheTypesOfAWS(t *testing.T) {
	shared := os.Getenv("KSIM_SHARED")
	if shared == "" {
		t.Fatal("KSIM_SHARED must name the folder of shared data")
	}
	text, err := os.ReadFile(filepath.Join(shared, "data", "autoscaling", "aws-instance-types.csv"))
	if err != nil {
		t.Fatal(err)
	}
	c := mustRead(t, string(text), false)
	type totals struct{ types, cores, allocatableMiB, diskGB, gpus, microdollars int64 }
	var got totals
	for _, each := range c.Types {
		got.types++
		got.cores += each.CPUMilli / 1000
		got.allocatableMiB += each.AllocatableMemoryBytes / mebibyte
		got.diskGB += each.DiskBytes / gigabyte
		got.gpus += int64(each.GPUs)
		got.microdollars += int64(math.Round(each.Price * 1e6))
	}
	if want := (totals{1345, 82922, 536041208, 4306338, 190, 7584722802}); got != want || c.Warnings != nil {
		t.Errorf("got %v with warnings %q, want %v", got, c.Warnings, want)
	}
}
