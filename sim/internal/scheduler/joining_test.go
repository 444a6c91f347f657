package scheduler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

const joiningNodes = 500

// growingCluster returns 4,500 nodes, and events that add 500 more in steps of one second.
// The nodes of the pool "even" cover every zone, and so join at the end of the search order.
// Those of "uneven" have a zone of their own, so each one moves most other nodes in that order.
func growingCluster(pool string, nodesPerStep int) string {
	var toml strings.Builder
	toml.WriteString(`
		nodes.even = { count = 4490, cpu = 32, memory = "128Gi", zones = ["a", "b", "c"] }
		nodes.uneven = { count = 10, cpu = 32, memory = "128Gi", zones = ["d"] }
		events = [`)
	for step := range joiningNodes / nodesPerStep {
		fmt.Fprintf(&toml, "{ at = \"%ds\", do = \"add_nodes\", pool = %q, count = %d },\n", step+1, pool, nodesPerStep)
	}
	return toml.String() + "]\n"
}

// BenchmarkJoiningNodes compares nodes that join one a second with the same nodes at once.
// The pods keep the scheduler at work for as long as nodes join.
func BenchmarkJoiningNodes(b *testing.B) {
	const pods = `count = 25000, duration = "5m", arrival = { process = "constant", rate = 50 }`
	var deployments strings.Builder
	for i := range 100 {
		fmt.Fprintf(&deployments, "workloads.d%d = { kind = \"deployment\", count = 100, cpu = 1, start = \"%ds\" }\n", i, 5*i)
	}
	workloads := []struct{ name, toml string }{
		{"pods", `workloads.p = { cpu = 1, ` + pods + ` }`},
		{"sizes", `workloads.p = { cpu = { dist = "choice", values = [1, 2, 3, 4, 5, 6] }, ` +
			`memory = { dist = "choice", values = ["1Gi", "2Gi", "4Gi", "8Gi"] }, ` + pods + ` }`},
		{"deployments", deployments.String()},
	}
	for _, workload := range workloads {
		for _, pool := range []string{"even", "uneven"} {
			for _, nodesPerStep := range []int{joiningNodes, 1} {
				b.Run(fmt.Sprintf("%s/%s/step=%d", workload.name, pool, nodesPerStep), func(b *testing.B) {
					in := simtest.Load(b, growingCluster(pool, nodesPerStep)+workload.toml)
					for b.Loop() {
						if _, err := sim.Run(b.Context(), in, record.Sink{}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
