package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Bare is the workload of the pods that have no controller.
const Bare = "imported"

// StartTime is how long a kubelet takes to start a pod, on both sides.
const StartTime = 137 * time.Millisecond

// ProvisionTime is how long a driver takes to make a volume, on both sides.
const ProvisionTime = 311 * time.Millisecond

// settings takes out the delays and limits that the real side lacks.
var settings = []string{
	"import.paths=['cluster.yaml']",
	"scheduler={ qps = 1e9, decision_time = { base = '0s', per_node = '0s' } }",
	"api={ latency = '0s', watch_delay = '0s' }",
	"kubelet={ sandbox_time = '0s', relist_period = '0s', qps = 1e9, runtime_slots = 1000 }",
	"kubelet.container_time=" + StartTime.String(),
	"controllers={ job.qps = 1e9, ttl.qps = 1e9, gc.qps = 1e9, cronjob.qps = 1e9, deployment.qps = 1e9, " +
		"statefulset.qps = 1e9, daemonset.qps = 1e9, node.qps = 1e9, volume.qps = 1e9 }",
	"storage.qps=1e9",
	"storage.provision_time=" + ProvisionTime.String(),
}

// Simulate runs a scenario on some manifests in ksim. It returns what became of them, and the scenario's until.
func Simulate(t simtest.TB, toml, manifests string) (Outcome, time.Duration) {
	t.Helper()
	files := fstest.MapFS{"scenario.toml": {Data: []byte(toml)}, "cluster.yaml": {Data: []byte(manifests)}}
	in, err := simtest.LoadFiles(files, "scenario.toml", settings...)
	if err != nil {
		t.Fatalf("%v in\n%s%s", err, toml, manifests)
	}
	var recorder Recorder
	run := simtest.RunWith(t, in, func(sink record.Sink) (*sim.Result, error) {
		sink.PodStatus = func(status *record.PodStatus) error {
			recorder.Pod(time.Duration(status.At), status.Workload, fmt.Sprint(status.UID), podOf(status, in), status.Gone)
			return nil
		}
		return sim.Run(context.Background(), in, sink)
	})
	for _, job := range run.Jobs {
		// No workload of a case has a dash in its name, and each Job of a CronJob does.
		name, _, _ := strings.Cut(job.Name, "-")
		workload, uid := job.Namespace+"/"+name, fmt.Sprint(job.UID)
		recorder.Job(time.Duration(job.Created), workload, uid, "", false)
		if job.Reported.Happened() {
			recorder.Job(time.Duration(job.Reported), workload, uid, cmp.Or(job.Reason, job.Outcome.String()), false)
		}
		if job.Deleted.Happened() {
			recorder.Job(time.Duration(job.Deleted), workload, uid, "", true)
		}
	}
	for i, v := range run.Volumes {
		uid := fmt.Sprint("claim ", i)
		recorder.Claim(time.Duration(v.Requested), uid, Claim{Name: v.Claim}, false)
		if v.Bound.Happened() {
			recorder.Claim(time.Duration(v.Bound), uid, Claim{v.Claim, true, cmp.Or(v.Volume, v.Node, v.Zone)}, false)
		}
		if v.Deleted.Happened() {
			recorder.Claim(time.Duration(v.Deleted), uid, Claim{Name: v.Claim}, true)
		}
	}
	return recorder.Outcome(), *in.Scenario.Until
}

func podOf(status *record.PodStatus, in sim.Input) Pod {
	pod := Pod{
		Node:        status.Node,
		Phase:       status.Phase.String(),
		Revision:    status.Revision,
		Ready:       status.Ready,
		Terminating: status.Terminating,
	}
	_, owner, _ := strings.Cut(status.Workload, "/")
	isStateful := slices.ContainsFunc(in.Cluster.StatefulSets, func(s appsv1.StatefulSet) bool { return s.Name == owner })
	isDaemon := slices.ContainsFunc(in.Cluster.DaemonSets, func(s appsv1.DaemonSet) bool { return s.Name == owner })
	rollsOut := slices.ContainsFunc(in.Scenario.Events, func(e scenario.Event) bool {
		return e.Do == scenario.Rollout && e.Workload == status.Workload
	})
	if isStateful || status.Workload == Bare {
		pod.Name = status.Name
	}
	if isDaemon && rollsOut {
		pod.Node = ""
	}
	return pod
}
