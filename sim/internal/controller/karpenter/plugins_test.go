package karpenter_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// onePerCore is a plugin as they were written before nodes could be launched. It reads every node once, when it is made.
type onePerCore struct{ left []int64 }

func newOnePerCore(env plugins.Env) (plugins.Plugin, error) {
	p := &onePerCore{}
	for _, node := range env.View.Nodes() {
		p.left = append(p.left, node.Allocatable[cluster.CPU]/1000)
	}
	return plugins.Plugin{Filter: p, Tracker: p}, nil
}

func (p *onePerCore) Track(_ *plugins.Pod, node cluster.NodeID, delta int) {
	p.left[node] -= int64(delta)
}

func (*onePerCore) Reasons() []plugins.Reason { return []plugins.Reason{{Text: "no core left"}} }

func (p *onePerCore) Filter(_ *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	for i, node := range nodes {
		if p.left[node] <= 0 {
			verdicts[i] = plugins.Because(0)
		}
	}
}

func TestAPluginThatSizesItsArraysAtTheStartSeesEachLaunch(t *testing.T) {
	// Twelve small pods get a medium node, of four cores. The large one that follows has eight, for x and seven of the rest.
	// The instance that is made for it must know that the medium one is full.
	in := simtest.Load(t, emptyCluster, "scheduler.plugins=['OnePerCore']", "until=300s", pool+"consolidation=WhenEmpty",
		"workloads.w={ cpu = '250m', count = 12 }", "workloads.x={ cpu = 5, start = '100s', priority = 1 }")
	in.Plugins = plugins.Registry{"OnePerCore": newOnePerCore}
	o := simtest.RunInput(t, in)
	on := map[string]int{}
	for _, pod := range o.Pods {
		on[pod.Node]++
	}
	if on["k-0"] != 4 || on["k-1"] != 8 || on[""] != 1 {
		t.Errorf("the pods by node are %v, want 4 on k-0, 8 on k-1 and 1 on none", on)
	}
}
