//go:build shared

package load

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/scenario"
)

// The totals were added up separately, with Python's csv module.
func TestThePublishedLists(t *testing.T) {
	shared := os.Getenv("KSIM_SHARED")
	if shared == "" {
		t.Fatal("KSIM_SHARED must name the folder of shared data")
	}
	files := os.DirFS(filepath.Join(shared, "data", "openb"))
	type totals struct{ pods, cpuMilli, gpuMilli, seconds int64 }
	for list, want := range map[string]totals{
		"default":     {8152, 85436012, 6086800, 210197755},
		"cpu250":      {9420, 107460312, 6086800, 213559779},
		"gpushare100": {8152, 61762240, 3952670, 135650197},
		"gpuspec33":   {8152, 85436012, 6086800, 210197755},
		"multigpu50":  {9061, 137776412, 11358800, 0},
	} {
		trace, err := loadFrom(files, "openb_node_list_all_node.csv", scenario.Path("openb_pod_list_"+list+".csv"), scenario.Burst, 1)
		if err != nil {
			t.Fatal(err)
		}
		got := totals{pods: int64(len(trace.Pods))}
		for _, p := range trace.Pods {
			got.cpuMilli += p.CPUMilli
			got.gpuMilli += p.GPUMilli
			got.seconds += int64(p.Duration / time.Second)
		}
		if got != want || len(trace.Nodes) != 1523 || len(trace.Warnings) != 1 {
			t.Errorf("%s: got %v on %d nodes with warnings %q, want %v", list, got, len(trace.Nodes), trace.Warnings, want)
		}
	}
}
