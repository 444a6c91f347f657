package summary_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/simtest"
)

const twoNodes = `
nodes.n = { count = 2, cpu = 4, memory = "16Gi", disks = { ssd = "100Gi" } }
storage_classes.local = {}
`

func TestTheAnswerNamesWhatIsReallyInTheWay(t *testing.T) {
	const (
		claim  = `volumes = [{ class = "local", size = "1Gi" }]`
		anyPod = `{ topologyKey = "kubernetes.io/hostname", labelSelector = {} }`
		apart  = `spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = [` + anyPod + `]`
	)
	for _, c := range []struct {
		rule, toml, cause string
		says, saysNot     string
	}{
		{
			"room that is held by pods which wait for a token", `scheduler = { qps = 0.2, burst = 1 }
			workloads.w = { count = 40, cpu = 1, duration = "1s" }`,
			"scheduler_qps", "raise scheduler.qps", "more nodes",
		},
		{
			"or for a volume", `storage = { plugin = "topolvm", workers = 1, provision_time = "10s" }
			workloads.w = { count = 40, cpu = 1, duration = "1s", ` + claim + ` }`,
			"provisioner", "only 0.1 a second, so raise storage.workers (now 1)", "more nodes",
		},
		{
			"once the holders run, it is room that is lacking", `scheduler = { qps = 0.2, burst = 1 }
			workloads.w = { count = 10, cpu = 1, duration = "1h" }`,
			"node_capacity", "more nodes (nodes.n.count)", "scheduler.qps",
		},
		{
			"workers that fail for want of disk", `storage = { plugin = "carina-2021", reserve = false }
			workloads.w = { count = 20, duration = "1m", volumes = [{ class = "local", size = "60Gi" }] }`,
			"disk_capacity", "room on the local disks", "storage.workers",
		},
		{
			"a dead node", `events = [{ at = "0s", do = "fail_node", node = "n-0" }]
			workloads.w = { kind = "deployment", count = 4, cpu = 1 }`,
			"node_failure", "workloads.w.spec.tolerations", "runtime_slots",
		},
		{
			"a gang that cannot fit", `workloads.w = { kind = "job", gang = true, parallelism = 9, cpu = 1, duration = "1m" }`,
			"node_capacity", "9 of 9 pods never started. They were held back by room on the nodes", "own rules",
		},
		{
			"fragmentation", `workloads.small = { count = 2, cpu = 1, duration = "1h" }
			workloads.w = { start = "1m", cpu = 4, duration = "1m" }`,
			"node_capacity", `fragmentation: enough was free in all for more pods of w`, "more nodes",
		},
		{
			"scraps that add up to a pod are no fragmentation", `workloads.small = { count = 2, cpu = 1.4, duration = "1h" }
			workloads.medium = { start = "10s", count = 2, cpu = 2, duration = "1h" }
			workloads.tiny = { start = "20s", count = 20, cpu = 0.005, duration = "1h" }
			workloads.w = { start = "1m", cpu = 1, duration = "1m" }`,
			"node_capacity", "more nodes", "fragmentation",
		},
		{
			"binpack is no cure for replicas that spread", `workloads.small = { kind = "deployment", count = 4, cpu = 0.1 }
			workloads.w = { start = "1m", cpu = 4, duration = "1m" }`,
			"node_capacity", "are replicas, which the scheduler spreads", "set scheduler.strategy",
		},
		{"a pod larger than any node", `workloads.w = { cpu = 5 }`, "node_capacity", "even when it is empty", "use more nodes"},
		{"a selector", `workloads.w = { spec.nodeSelector.tier = "gold" }`, "constraints", "match workloads.w.spec to the nodes' labels", "taint"},
		{"anti-affinity", `workloads.w = { count = 3, ` + apart + ` }`, "constraints", "anti-affinity between pods", "labels"},
		{
			"a cordon", `events = [{ at = "0s", do = "cordon", pool = "n", for = "1m" }]
			workloads.w = { start = "1s" }`,
			"constraints", "cordons on every node that w can use", "labels",
		},
		{
			"an ordered set behind a pod that fits nowhere", `workloads.w = { kind = "statefulset", count = 20, cpu = 1 }
			workloads.other = { duration = "1h" }`,
			"node_capacity", "12 of 21 pods never started. They were held back by room", "held back by the order",
		},
		{
			"one stuck pod beside a queue", `scheduler = { qps = 1, burst = 1 }
			workloads.w = { count = 100, duration = "1s" }
			workloads.stuck = { spec.schedulerName = "other" }`,
			"scheduler_qps", "1 of 101 pods never started. It was held back by the schedulerName of stuck", "Nothing held",
		},
		{
			"a Job that is never admitted, beside a queue that waits longer", `queues = { a.quota.cpu = 1, b.quota.cpu = 1 }
			workloads.w = { kind = "job", queue = "a", cpu = 2 }
			workloads.other = { kind = "job", queue = "b", count = 9, cpu = 1, duration = "1m" }`,
			"quota", "It was held back by admission: its Job asks for more quota of cpu than the queue a", "held back by the quota",
		},
		{
			"pods that are still on their way", `until = "1m"
			workloads.w = { arrival = { process = "constant", rate = 2 }, duration = "1s" }`,
			"none", "had yet to start when the run ended", "Nothing held",
		},
		{
			"milliseconds", `scheduler = { qps = 100, burst = 1 }
			kubelet = { sandbox_time = "0s", container_time = "0s" }
			workloads.w = { count = 20 }`,
			"scheduler_qps", "Nothing held this run back", "raise",
		},
	} {
		t.Run(c.rule, func(t *testing.T) {
			in := simtest.Load(t, twoNodes+c.toml)
			o := simtest.RunInput(t, in)
			answer := strings.Join(summary.DescribeRun(in.Scenario, &o.Result.Result).Answer, " ")
			if got := o.Text("startup_bottleneck"); got != c.cause {
				t.Errorf("the bottleneck is %s, want %s", got, c.cause)
			}
			if !strings.Contains(answer, c.says) || strings.Contains(answer, c.saysNot) {
				t.Errorf("the answer should say %q and not %q, but is: %s", c.says, c.saysNot, answer)
			}
		})
	}
}

func TestTheAnswerNamesAQueueThatAdmitsNothing(t *testing.T) {
	in, err := simtest.LoadFiles(fstest.MapFS{
		"test.toml": {Data: []byte(twoNodes + `import.paths = ["dump.yaml"]`)},
		"dump.yaml": {Data: []byte(`
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: team}, spec: {namespaceSelector: {}, stopPolicy: Hold}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: local}, spec: {clusterQueue: team}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: j, labels: {kueue.x-k8s.io/queue-name: local}},
  spec: {template: {spec: {containers: [{name: c}]}}}}`)},
	}, "test.toml")
	if err != nil {
		t.Fatal(err)
	}
	o := simtest.RunInput(t, in)
	answer := strings.Join(summary.DescribeRun(in.Scenario, &o.Result.Result).Answer, " ")
	if !strings.Contains(answer, "held back by admission: the queue team admits nothing") {
		t.Errorf("the answer is: %s", answer)
	}
}

func TestCleanUpIsAveragedOverTheMeasuredJobs(t *testing.T) {
	in := simtest.Load(t, twoNodes+`
		measure = { from = "90s", to = "100s" }
		controllers.ttl = { qps = 1, burst = 1 }
		workloads.w = { kind = "job", count = 100, arrival = { process = "constant", rate = 1 }, duration = "1s", ttl = "10s" }`)
	o := simtest.RunInput(t, in)
	// Jobs expire once a second, and take two each. The 90th to the 99th thus wait about 95 s.
	answer := strings.Join(summary.DescribeRun(in.Scenario, &o.Result.Result).Answer, " ")
	if !strings.Contains(answer, "which added 9") || o.Number("cleanup_mean_s") < 90 {
		t.Errorf("clean-up takes %v s, and the answer is: %s", o.Number("cleanup_mean_s"), answer)
	}
}
