package plugins_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// headroom packs pods onto the busiest nodes, but leaves a share of each node's CPU free.
type headroom struct {
	view *cluster.View
	args struct {
		KeepPct int64 `key:"keep_pct" default:"20" min:"0" max:"99"`
	}
}

func newHeadroom(env plugins.Env) (plugins.Plugin, error) {
	h := &headroom{view: env.View}
	return plugins.Plugin{Scorer: h}, env.Decode(&h.args)
}

func (h *headroom) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for i, node := range nodes {
		cpu := h.view.Use(node, cluster.CPU)
		usedPct := 100 * (cpu.Requested + pod.Requests[cluster.CPU]) / max(1, cpu.Allocatable)
		if usedPct <= 100-h.args.KeepPct {
			scores[i] = usedPct
		}
	}
}

// A scorer of your own ranks the nodes. 24 pods of one CPU fill three nodes of eight,
// and need four if each node keeps a quarter free.
func Example() {
	const text = `
nodes.worker = { count = 10, cpu = 8, memory = "64Gi" }
workloads.web = { count = 24, cpu = 1, memory = "1Gi" }
scheduler.strategy = "Headroom"
`
	files := fstest.MapFS{"headroom.toml": {Data: []byte(text)}}
	for _, set := range []string{"plugins.Headroom.keep_pct=0", "plugins.Headroom.keep_pct=25"} {
		sc, err := scenario.LoadFS(files, "headroom.toml", set)
		if err != nil {
			log.Fatal(err)
		}
		in := sim.Input{Scenario: sc, Plugins: plugins.Registry{"Headroom": newHeadroom}}
		result, err := sim.Run(context.Background(), in, record.Sink{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(set, "uses", result.Metrics.Get("nodes_used_peak"), "nodes")
	}
	// Output:
	// plugins.Headroom.keep_pct=0 uses 3 nodes
	// plugins.Headroom.keep_pct=25 uses 4 nodes
}
