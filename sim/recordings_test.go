//go:build shared

package sim_test

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// recordedTimes returns a column of a recording, sorted and without its empty cells.
func recordedTimes(t *testing.T, name, column string) []float64 {
	t.Helper()
	file, err := os.Open(simtest.SharedFile(t, "data/control-plane/"+name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var times []float64
	for _, row := range rows[1:] {
		if cell := row[slices.Index(rows[0], column)]; cell != "" {
			at, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				t.Fatal(err)
			}
			times = append(times, at)
		}
	}
	slices.Sort(times)
	return times
}

func TestBindingsFollowARealControlPlane(t *testing.T) {
	for _, c := range []struct {
		name, recording string
		stalledAt       int // where the real run lagged by 1.6 s, and then caught up
	}{
		{"bind-throttle", "bind-qps50.csv", 0},
		{"unschedulable-pods-spend-tokens", "bind-with-unschedulable.csv", 300},
	} {
		t.Run(c.name, func(t *testing.T) {
			var simulated []float64
			for _, pod := range simtest.RunInput(t, simtest.LoadFile(t, simtest.SharedFile(t, "cases/"+c.name+".toml"))).Pods {
				if pod.Bound.Happened() {
					simulated = append(simulated, pod.Bound.Seconds())
				}
			}
			slices.Sort(simulated)
			recorded := recordedTimes(t, c.recording, "bound_s")
			if len(simulated) != len(recorded) {
				t.Fatalf("%d bindings, but %d were recorded", len(simulated), len(recorded))
			}
			worst := 0.0
			for n := 100; n <= len(recorded); n += 100 {
				if n != c.stalledAt {
					worst = max(worst, math.Abs(simulated[n-1]-recorded[n-1]))
				}
			}
			t.Logf("the largest gap is %.3f s; the last binding is at %.2f s, and was recorded at %.2f s", worst, slices.Max(simulated), slices.Max(recorded))
			if worst > 0.6 {
				t.Error("the gap is above 0.6 s")
			}
		})
	}
}

func TestTheRealTraceRunsInBothModes(t *testing.T) {
	path := simtest.SharedFile(t, "cases/openb-replay.toml")
	if o := simtest.RunInput(t, simtest.LoadFile(t, path)); o.Text("startup_bottleneck") != "none" {
		t.Errorf("replayed, the cluster is almost empty, but the bottleneck is %s", o.Text("startup_bottleneck"))
	}
	// No binding can beat the bucket: (8152 - 100) / 50 = 161.04 s.
	o := simtest.RunInput(t, simtest.LoadFile(t, path, "traces.alibaba.mode=burst", `expect=["pods_succeeded == 8152", "last_bind_s > 161"]`))
	t.Logf("as a burst: the last binding at %v s, limited by %s", o.Number("last_bind_s"), o.Text("startup_bottleneck"))
}
