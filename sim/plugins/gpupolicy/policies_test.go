package gpupolicy_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// When p arrives, the free cores and thousandths of each device are:
//
//	a  48   400 1000 1000 1000
//	b  24     0 1000
//	c 128  1000 × 8
//	d  48     0  700 1000 1000
//
// The typical pods are a whole GPU (2 of 5), and shares of 0.6, 0.4 and 0.3.
const fourGPUNodes = simtest.Instant + `
[nodes]
a = { cpu = 64, memory = "1Ti", gpus = 4, labels.name = "a" }
b = { cpu = 32, memory = "1Ti", gpus = 2, labels.name = "b" }
c = { cpu = 128, memory = "1Ti", gpus = 8 }
d = { cpu = 64, memory = "1Ti", gpus = 4, labels.name = "d" }
[workloads]
on-a = { cpu = 16, gpu = 0.6, spec.nodeSelector.name = "a" }
on-b = { cpu = 8, gpu = 1, spec.nodeSelector.name = "b" }
on-d = { cpu = 8, gpu = 1, spec.nodeSelector.name = "d" }
also-on-d = { cpu = 8, gpu = 0.3, spec.nodeSelector.name = "d" }
p = { cpu = 9, gpu = 0.4, start = "1s" }
`

func TestTheGPUPoliciesScoreByTheirFormulas(t *testing.T) {
	for _, c := range []struct {
		policy, gpu string
		want        []int64
	}{
		// a: 100 × (1 − (48 × 9 / 128² + 3.4 × 0.4 / 8²) / 2) = 97.6.
		{"dotprod", "0.4", []int64{97, 99, 93, 97}},
		// a has only sharers: 14 + 75. b has none: 21 + 0. c is idle: 0 + 25. d has some: 16 + 50.
		{"gpu-clustering", "0.4", []int64{89, 21, 25, 66}},
		{"gpu-clustering", "1", []int64{14, 96, 25, 66}},
		{"gpu-clustering", "0", []int64{0, 0, 0, 0}},
		// a and d share a device: 100 − 4 and 100 − 7. b opens one: 50 − 1. c is idle: 33 − 8.
		{"gpu-packing", "0.4", []int64{96, 49, 25, 93}},
		{"gpu-packing", "0", []int64{0, 0, 0, 0}},
		// a: 100 × (1 − 39 / 256 − 3 / 16) = 66.02.
		{"bestfit", "0.4", []int64{66, 90, 6, 70}},
		// Fragmentation goes from 240 to 0 on a, 0 to 360 on b, 0 to 240 on c, and 280 to 240 on d.
		{"fgd", "0.4", []int64{55, 41, 44, 50}},
	} {
		var got []int64
		for _, node := range simtest.LastAttempt(t, simtest.Load(t, fourGPUNodes, "scheduler.strategy="+c.policy, "workloads.p.gpu="+c.gpu)).Nodes {
			got = append(got, *node.Total)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s, for %s of a GPU: got %v, want %v", c.policy, c.gpu, got, c.want)
		}
	}
}

// p fills a's sliver. That leaves d's 700, of no use to the 2 in 5 that want a whole GPU: 280 of 18,000.
func TestFragmentationIsTheFreeGPUThatTypicalPodsCannotUse(t *testing.T) {
	o := simtest.Run(t, fourGPUNodes, "scheduler.strategy=fgd")
	if got, want := o.Number("gpu_fragmented_pct"), 100*280.0/18000; math.Abs(got-want) > 1e-5 {
		t.Errorf("got %v, want %v", got, want)
	}
}

// With 500 and 1000 free, a share of 0.2 usually takes the fuller device. fgd sees that the 300 left
// there would be of no use to the pods that follow, and takes the other, so that both of them fit.
func TestAPolicyMayPickTheDevice(t *testing.T) {
	const scenario = simtest.Instant + `
[nodes]
n = { cpu = 64, memory = "1Ti", gpus = 2 }
[workloads]
first = { gpu = 0.5 }
small = { gpu = 0.2, start = "1s" }
half = { gpu = 0.5, start = "2s" }
large = { gpu = 0.8, start = "3s" }
`
	for policy, want := range map[string]float64{"bestfit": 60, "fgd": 100} {
		if got := simtest.Run(t, scenario, "scheduler.strategy="+policy).Number("gpu_allocated_pct"); got != want {
			t.Errorf("%s allocates %v%%, want %v%%", policy, got, want)
		}
	}
}

func TestTheRandomPolicyGivesEveryNodeTheSameChance(t *testing.T) {
	o := simtest.Run(t, simtest.Instant+`
[nodes]
n = { count = 4, cpu = 1, memory = "1Ti", pods = 4000 }
[workloads]
w = { count = 4000 }`, "scheduler.strategy=random", "scheduler.ties=fixed")
	pods := map[string]float64{}
	for _, pod := range o.Pods {
		pods[pod.Node]++
	}
	for node, n := range pods {
		if math.Abs(n-1000) > 110 { // four standard deviations
			t.Errorf("%s has %v of 4,000 pods", node, n)
		}
	}
}
