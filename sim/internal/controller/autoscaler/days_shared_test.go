//go:build shared

package autoscaler_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// recordedDays is six hours of the real scheduler, ReplicaSet controller and Cluster Autoscaler.
type recordedDays struct {
	Profiles map[string]struct{ Config string }
	Results  []struct {
		Workload, Profile string
		Hours             float64 `json:"mean_node_hours"`
		Repeats           []struct {
			Peak    float64 `json:"peak_nodes"`
			Evicted float64 `json:"pods_evicted"`
			Wait    float64 `json:"wait_mean_s"`
			Longest float64 `json:"wait_p99_s"`
		}
	}
}

// With -v, this prints the table in docs/reference/fidelity.md.
func TestTheBillOfARecordedDay(t *testing.T) {
	const seeds, tolerance = 5, 0.05
	days := readRecordings[recordedDays](t, "days/days.json")
	if len(days.Results) != 9 {
		t.Fatalf("there are %d pairs of workload and profile, want 9", len(days.Results))
	}
	for _, want := range days.Results {
		name := map[string]string{"A": "batch", "B": "services", "C": "both"}[want.Workload]
		config := filepath.Join(t.TempDir(), "scheduler.yaml")
		if err := os.WriteFile(config, []byte(days.Profiles[want.Profile].Config), 0o600); err != nil {
			t.Fatal(err)
		}
		got := map[string]float64{}
		for seed := 1; seed <= seeds; seed++ {
			path := simtest.SharedFile(t, "cases/autoscaling/day-"+name+".toml")
			o := simtest.RunInput(t, simtest.LoadFile(t, path, "expect=[]", fmt.Sprint("seed=", seed), "scheduler.config="+config))
			for _, metric := range []string{"billed_node_hours", "nodes_peak", "pods_evicted", "startup_mean_s", "startup_p99_s"} {
				got[metric] += o.Number(metric) / seeds
			}
		}
		var peak, evicted, wait, longest float64
		for _, repeat := range want.Repeats {
			n := float64(len(want.Repeats))
			peak += repeat.Peak / n
			evicted += repeat.Evicted / n
			wait += repeat.Wait / n
			longest += repeat.Longest / n
		}
		off := got["billed_node_hours"]/want.Hours - 1
		t.Logf("| %s | %s | %.1f / %.1f | %+.1f%% | %.0f / %.0f | %.0f / %.0f | %.1f / %.1f | %.0f / %.0f |",
			name, want.Profile, got["billed_node_hours"], want.Hours, 100*off, got["nodes_peak"], peak,
			got["pods_evicted"], evicted, got["startup_mean_s"], wait, got["startup_p99_s"], longest)
		if math.Abs(off) > tolerance {
			t.Errorf("the bill of %s under %s is off by %.1f%%", name, want.Profile, 100*off)
		}
	}
}
