package scenarios_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ksim/ksim/internal/simtest"
)

func TestZoneFailureCostsWhatItSays(t *testing.T) {
	const seeds = 30
	losses := func(sets ...string) (evicted []float64) {
		for seed := 1; seed <= seeds; seed++ {
			o := simtest.RunInput(t, simtest.LoadFile(t, "zone-failure.toml", append(sets, fmt.Sprint("seed=", seed))...))
			evicted = append(evicted, o.Number("pods_evicted"))
			for _, pod := range o.Pods {
				// The zone's four nodes are tainted 10 s apart.
				after := int(pod.Submitted.Seconds()) - 600
				if pod.Submitted > 0 && !slices.Contains([]int{350, 360, 370, 380}, after) {
					t.Errorf("seed %d: %s is wanted %d s after the failure", seed, pod.Name, after)
				}
			}
		}
		return evicted
	}
	spread := losses() // each run must meet the file's own expect
	packed := losses("scheduler.strategy=binpack", `expect=["nodes_used_peak <= 3", "pods_unstarted == 0"]`)
	if slices.Min(packed) != 0 || slices.Max(packed) != 24 {
		t.Errorf("packing should lose anything from none to all: %v", packed)
	}
	if mean, sd := stat.MeanStdDev(packed, nil); math.Abs(mean-stat.Mean(spread, nil)) > 2*stat.StdErr(sd, seeds) {
		t.Errorf("packing loses %v on average, and spreading %v", mean, stat.Mean(spread, nil))
	}
}
