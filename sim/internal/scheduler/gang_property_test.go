//go:build property

package scheduler_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func init() { simtest.FixRapidSeed() }
func TestNoGangIsEverPartlyBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.IntRange(1, 8).Draw(t, "nodes")
		toml := fmt.Sprintf("seed = %d\nnodes.n = { count = %d, cpu = 1, memory = '1Gi' }\n", rapid.IntRange(0, 99).Draw(t, "seed"), nodes) +
			"scheduler = { qps = 1e9, burst = 1000 }\n" +
			"controllers.job = " + rapid.SampledFrom([]string{"{}", "{ qps = 1, burst = 1 }", "{ qps = 0.05, burst = 1 }"}).Draw(t, "controller") + "\n" +
			"api.watch_delay = " + rapid.SampledFrom([]string{"'0s'", "'5ms'", "{ dist = 'exponential', mean = '1s' }"}).Draw(t, "watch") + "\n"
		sizes := rapid.SliceOfN(rapid.IntRange(1, 6), 1, 4).Draw(t, "sizes")
		allEnd := true
		for i, size := range sizes {
			kind := rapid.IntRange(0, len(gangKinds)-1).Draw(t, "kind")
			keys := gangKinds[kind] + fmt.Sprintf(", start = '%ds', gang_timeout = '%ds'", rapid.IntRange(0, 2).Draw(t, "start"), rapid.IntRange(1, 60).Draw(t, "timeout"))
			if kind < 3 {
				keys += ", duration = '20s'"
			}
			allEnd = allEnd && kind < 3 && size <= nodes
			toml += gangOf(fmt.Sprint("g", i), keys, size) + "\n"
		}
		o := simtest.RunToItsEnd(t, toml)
		for i, size := range sizes {
			bound := boundPods(o.Pods, fmt.Sprint("g", i))
			together := simtest.Where(bound, func(pod record.Pod) bool { return pod.Bound-bound[0].Bound < 1e6 && bound[0].Bound-pod.Bound < 1e6 })
			if len(together) != size && (len(bound) > 0 || allEnd) {
				t.Fatalf("g%d has %d of %d pods bound, %d of them together, in\n%s", i, len(bound), size, len(together), toml)
			}
		}
	})
}
