//go:build shared

package scheduler_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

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
			recorded := simtest.RecordedTimes(t, c.recording, "bound_s")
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
