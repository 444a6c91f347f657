package metrics_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// Each pod fills a node's CPU. Two run in the first hour, and the third in the second.
const threePods = simtest.Instant + `
[nodes.n]
count = 2
cpu = 4
memory = "8Gi"
price = 2
[workloads.p]
count = 3
cpu = 4
memory = "2Gi"
duration = "1h"
`

// wantMetrics takes pairs of NAME=VALUE.
func wantMetrics(t *testing.T, metrics record.Metrics, pairs string) {
	t.Helper()
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		if i := slices.IndexFunc(metrics, func(m record.Metric) bool { return m.Name == name }); i < 0 || metrics[i].Value.String() != value {
			t.Errorf("%s is %s, want %s", name, metrics.Get(name), value)
		}
	}
}

func TestMetricsWorkedOutByHand(t *testing.T) {
	for name, c := range map[string]struct {
		sets []string
		want string
	}{
		// The waits are 0, 0 and 3600, so p90 lies 0.8 of the way from the second to the third.
		// The pods take 12 of 16 core-hours, and 6 of 32 GiB-hours.
		"the whole run": {nil, `sim_seconds=7200 pods_created=3 pods_bound=3 pods_started=3 pods_succeeded=3 pods_failed=0 pods_pending=0
			pods_unstarted=0 last_bind_s=3600 binds_per_s=0.000416667 startup_mean_s=1200 startup_p50_s=0 startup_p90_s=2880 startup_p99_s=3528
			startup_bottleneck=node_capacity nodes_used_peak=2 node_hours=3 cost=6 cpu_utilization=0.75 memory_utilization=0.1875
			gpu_utilization=null gpu_allocated_pct=null`},
		"a window with no submission": {[]string{"measure.from=1h", "measure.to=90m"},
			`pods_created=3 binds_per_s=0.000555556 startup_mean_s=null startup_p50_s=null nodes_used_peak=1 node_hours=0.5 cost=1 cpu_utilization=0.5`},
		"a pod is followed past the window": {[]string{"measure.to=30m"}, `startup_mean_s=1200 node_hours=1 cpu_utilization=1 binds_per_s=0.001111111`},
		// Pods come at 0, 10, 20 and 30 minutes. The one at 20 minutes waits for 40.
		"a window holds its start and not its end": {
			[]string{"workloads.p.count=4", `workloads.p.arrival={ process = "batches", size = 1, every = "10m" }`, "measure.from=10m", "measure.to=30m"},
			`startup_mean_s=1200 startup_p99_s=2376`},
		"a pod that never starts ranks last": {[]string{"until=1h"},
			`sim_seconds=3600 pods_succeeded=0 pods_pending=1 pods_unstarted=1 startup_mean_s=0 startup_p50_s=0 startup_p90_s=null startup_p99_s=null`},
		"a quantile that touches one is null": {[]string{"until=1h", "workloads.p.count=4"}, `startup_p50_s=null`},
		"idle time counts until the end":      {[]string{"until=4h"}, `sim_seconds=14400 node_hours=3 cpu_utilization=0.375`},
		"each workload has its own": {[]string{"workloads.p.count=2", "workloads.misfit={ cpu = 5 }"},
			`workloads.p.startup_p99_s=0 workloads.p.startup_bottleneck=none workloads.misfit.pods_unstarted=1 workloads.misfit.last_bind_s=null
			workloads.misfit.startup_mean_s=null workloads.misfit.startup_bottleneck=node_capacity pods_created=3 startup_p99_s=null`},
		// Of 4 GPUs, 1 is held for an hour, and then 0.5 for half an hour.
		"GPUs": {[]string{"nodes.n.gpus=2", "workloads.p.gpu=0.5", "until=90m"}, `gpu_utilization=0.208333333 gpu_allocated_pct=12.5`},
	} {
		t.Run(name, func(t *testing.T) { wantMetrics(t, simtest.Run(t, threePods, c.sets...).Metrics, c.want) })
	}
}

func TestMetricsUntilALaterEnd(t *testing.T) {
	o := simtest.Run(t, threePods)
	wantMetrics(t, o.MetricsUntil(record.Time(4*time.Hour)), `node_hours=3 cpu_utilization=0.375 binds_per_s=0.000208333`)
}

func TestCausesAndNodes(t *testing.T) {
	o := simtest.Run(t, threePods, "nodes.n.count=1", "workloads.p.count=2", "kubelet.sandbox_time=20m", "until=320m")
	// Both pods spend 20 minutes in the kubelet, and the second waits 80 for the first.
	want := []record.CauseWait{
		{Flow: record.FlowStartup, Cause: record.CauseNodeCapacity, WaitSeconds: 4800, ExcessSeconds: 4800, Share: 2.0 / 3},
		{Flow: record.FlowStartup, Cause: record.CauseKubelet, WaitSeconds: 2400, Share: 1.0 / 3},
	}
	if diff := cmp.Diff(want, o.Causes); diff != "" {
		t.Error(diff)
	}
	if got, want := o.Nodes[0].Use[0], (record.Use{Capacity: 4000, Peak: 4000, Mean: 2000}); got != want || math.Abs(o.Nodes[0].Hours-8.0/3) > 1e-9 {
		t.Errorf("the node's CPU is %+v over %v hours, want %+v over 2.67", got, o.Nodes[0].Hours, want)
	}
}

func TestTheBottleneckIsWhatAnIdleClusterWouldNotHave(t *testing.T) {
	// Each of two pods spends 10 s in the kubelet, so the second must wait over 5 s for its token to count.
	for qps, want := range map[string]string{"0.21": "none", "0.19": "scheduler_qps"} {
		o := simtest.Run(t, threePods, "workloads.p.count=2", "kubelet.sandbox_time=10s", "scheduler.burst=1", "scheduler.qps="+qps)
		wantMetrics(t, o.Metrics, "startup_bottleneck="+want)
	}
	o := simtest.Run(t, threePods, "workloads.p.cpu=5")
	wantMetrics(t, o.Metrics, "sim_seconds=0 startup_bottleneck=node_capacity")
}

func TestWarnings(t *testing.T) {
	stream := func(rate string) []string {
		return []string{"until=100h", "workloads.p.count=10000", `workloads.p.arrival={ process = "constant", rate = ` + rate + " }"}
	}
	for _, c := range []struct {
		sets []string
		want string
	}{
		{nil, ""},
		{stream("0.0005"), ""}, // 1.8 an hour, where the nodes finish 2
		{stream("0.001"), "the backlog grew"},
		{[]string{"measure.from=1h"}, "no pod was submitted"},
		{[]string{"measure.to=3h"}, "the run was over at 2h"},
	} {
		got := strings.Join(simtest.Run(t, threePods, c.sets...).Warnings, "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%v: warned %q, want %q", c.sets, got, c.want)
		}
	}
}

func TestTheTimelineAddsUp(t *testing.T) {
	for _, sets := range [][]string{nil, {"until=3h"}, {"until=10001s"}, {"until=3650d"}} {
		timeline := simtest.Run(t, threePods, sets...).Timeline
		if rows := timeline.Rows(); rows < 500 || rows > 2000 {
			t.Errorf("%v: %d rows", sets, rows)
		}
		for column, want := range map[record.Column]float64{
			record.SubmitRate: 3, record.BindRate: 3, record.StartRate: 3, record.FinishRate: 3, record.DeleteRate: 3,
			record.PodsRunning: 3 * 3600, record.NodesInUse: 3 * 3600, record.CPUUtilization: 1.5 * 3600, record.MemoryUtilization: 0.375 * 3600,
			record.QueueUnschedulable: 3600, record.Waiting(record.CauseNodeCapacity): 3600, record.Waiting(record.CauseKubelet): 0,
		} {
			if got := floats.Sum(timeline.Values(column)) * timeline.Step.Seconds(); math.Abs(got-want) > want*1e-3 {
				t.Errorf("%v: %s adds up to %v, want %v", sets, column, got, want)
			}
		}
	}
}
