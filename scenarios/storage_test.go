package scenarios_test

import (
	"fmt"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestTheStaleCapacityExample(t *testing.T) {
	const path = "stale-capacity.toml"
	for seed := 1; seed <= 10; seed++ {
		set := fmt.Sprint("seed=", seed)
		claims, made, most := map[string]int{}, map[string]int{}, ""
		for _, v := range simtest.RunInput(t, simtest.LoadFile(t, path, set)).Volumes {
			if claims[v.Node]++; claims[v.Node] > claims[most] {
				most = v.Node
			}
			if v.Bound.Happened() {
				made[v.Node]++
			}
		}
		if len(claims) != 2 || claims[most] != 16 || made[most] != 10 {
			t.Errorf("seed %d: the nodes got %v claims and made %v", seed, claims, made)
		}
		simtest.RunInput(t, simtest.LoadFile(t, path, set, "storage.reserve=true", simtest.Expecting("pods_unstarted == 0", "provision_failures == 0")))
	}
}

func TestTheCarinaWeightExample(t *testing.T) {
	for weight, want := range map[int][2]float64{0: {12, 12}, 1: {12, 12}, 100: {5, 7}} {
		total := 0.0
		for seed := 1; seed <= 10; seed++ {
			in := simtest.LoadFile(t, "carina-weight.toml", fmt.Sprint("seed=", seed), fmt.Sprint("storage.weight=", weight))
			if weight == 100 {
				in.Scenario.Expect = nil
			}
			total += simtest.RunInput(t, in).Number("nodes_used_peak")
		}
		if mean := total / 10; mean < want[0] || mean > want[1] {
			t.Errorf("weight %d uses %v nodes, want from %v to %v", weight, mean, want[0], want[1])
		}
	}
}
