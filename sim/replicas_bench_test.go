package sim_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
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
