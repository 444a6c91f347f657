package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

func BenchmarkReplicas(b *testing.B) {
	const cluster = "nodes.n = { count = 5000, cpu = 16, memory = '64Gi', zones = ['a', 'b', 'c'] }\n"
	event := func(keys string) string { return "\nevents = [{ at = '2h', " + keys + " }]" }
	deployment, rollout := "workloads.w = { kind = 'deployment', count = 20000, cpu = 1 }", event("do = 'rollout', workload = 'w'")
	for _, c := range [][2]string{
		{"deployment", deployment},
		{"deployment-unthrottled", deployment + "\ncontrollers.deployment.qps = 1e6\nscheduler.qps = 1e6"},
		{"deployment-rollout", deployment + rollout},
		{"deployment-zone-failure", deployment + event("do = 'fail_node', zone = 'a'")},
		{"deployment-drain", deployment + "\nworkloads.b = { kind = 'deployment', count = 500, disruption_budget.max_unavailable = 1 }" + event("do = 'drain', zone = 'a'")},
		{"statefulset", "workloads.w = { kind = 'statefulset', count = 5000 }"},
		{"daemonset", "workloads.w.kind = 'daemonset'"},
		{"daemonset-rollout", "workloads.w.kind = 'daemonset'" + rollout},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				simtest.Run(b, cluster+c[1], simtest.Expecting("pods_unstarted == 0"))
			}
		})
	}
}

// BenchmarkRolloutGrowth reports what a rollout of 50,000 replicas, one at a time, costs as a multiple of one of 5,000.
// Syncs that walked their whole set would make that about 100.
func BenchmarkRolloutGrowth(b *testing.B) {
	for _, kind := range [][2]string{
		{"deployment", "kind = 'deployment', max_surge = 0"},
		{"statefulset", "kind = 'statefulset'"},
	} {
		b.Run(kind[0], func(b *testing.B) {
			cost := func(replicas int) time.Duration {
				in := simtest.Load(b, fmt.Sprintf(`
					nodes.n = { count = 500, cpu = 16, memory = '64Gi' }
					workloads.w = { %s, count = %d, max_unavailable = 1, ready_time = '2s', stop_time = '1s' }
					events = [{ at = '100h', do = 'rollout', workload = 'w' }]`, kind[1], replicas))
				start := time.Now()
				result, err := sim.Run(b.Context(), in, record.Sink{})
				if err != nil {
					b.Fatal(err)
				}
				if started, _ := result.Metrics.Get("pods_started").Number(); int(started) != 2*replicas {
					b.Fatalf("%v pods started, want %d", started, 2*replicas)
				}
				return time.Since(start)
			}
			var small, large time.Duration
			for b.Loop() {
				for range 10 {
					small += cost(5000) / 10
				}
				large += cost(50000)
			}
			b.ReportMetric(float64(large)/float64(small), "x")
		})
	}
}
