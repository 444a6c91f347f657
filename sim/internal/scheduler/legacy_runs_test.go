package scheduler_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

func legacyInput(t *testing.T, sets ...string) sim.Input {
	t.Helper()
	return simtest.Load(t, simtest.FourCores, append([]string{"scheduler={ model = 'v1.1', bind_qps = 0 }"}, sets...)...)
}

func boundAt(pod record.Pod) record.Time { return pod.Bound }

func TestWhenTheLegacySchedulerBinds(t *testing.T) {
	const four = "workloads.p.count=4"
	// q waits for p's three cores.
	blockedFor := func(duration string) []string {
		return []string{"workloads.p={ cpu = 3, duration = '" + duration + "' }", "workloads.q={ cpu = 3 }"}
	}
	for name, c := range map[string]struct {
		sets []string
		want []int64
	}{
		"the limiter's burst and rate": {[]string{four, "scheduler={ bind_qps = 2, bind_burst = 2 }"}, []int64{0, 0, 500, 1000}},
		"the token comes before the decision": {
			[]string{four, "scheduler={ bind_qps = 1, bind_burst = 1, cache = false, decision_time.per_pod = '100ms' }"}, []int64{0, 1100, 2200, 3300}},
		"a failure spends its token": {
			[]string{"workloads.p.cpu=5", "workloads.q={ count = 2 }", "scheduler={ bind_qps = 10, bind_burst = 1 }"}, []int64{-1, 100, 200}},
		"the loop waits for each binding":  {[]string{four, "api.latency=1s"}, []int64{1000, 2000, 3000, 4000}},
		"an event takes every other token": {[]string{four, "scheduler={ qps = 1, burst = 1 }"}, []int64{0, 2000, 4000, 6000}},
		"no cache":                         {[]string{four, "scheduler={ cache = false, decision_time.per_pod = '1s' }"}, []int64{0, 1000, 3000, 6000}},
		"a cache":                          {[]string{four, "scheduler.decision_time.per_pod=1s"}, []int64{0, 0, 0, 0}},
		"all nodes are examined":           {[]string{"nodes.n.count=300", "scheduler.decision_time.per_node=1ms"}, []int64{300}},
		"priority does not jump the queue": {[]string{"workloads.q={ priority = 9 }", "scheduler.decision_time.base=1s"}, []int64{1000, 2000}},
		// Tries come at 0, 1, 3, 7, 15, 31, 63, 123 and 183 s, and freed room brings none forward.
		"the first backoff":             {blockedFor("100ms"), []int64{0, 1000}},
		"backoff doubles":               {blockedFor("8s"), []int64{0, 15_000}},
		"backoff stops at a minute":     {blockedFor("124s"), []int64{0, 183_000}},
		"a misfit waits for a new node": {[]string{"workloads.p={ count = 2, cpu = 3 }", "events=[{ at = '20s', do = 'add_nodes', pool = 'n', count = 1 }]"}, []int64{0, 31_000}},
		"a cordoned node":               {[]string{"workloads.p.start=1s", "events=[{ at = '0s', do = 'cordon', pool = 'n', for = '3s' }]"}, []int64{4000}},
		"a failed binding backs off": {[]string{"workloads.p.start=1s", "scheduler.decision_time.base=1s",
			"events=[{ at = '1500ms', do = 'api_errors', rate = 1, for = '3s' }]"}, []int64{7000}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, simtest.Millis(simtest.RunInput(t, legacyInput(t, c.sets...)), boundAt)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// Six pods want four cores. Decisions take 1 s each, and the watch 10 s.
func TestAssumedPods(t *testing.T) {
	for set, rejected := range map[string]int{
		"scheduler.assume=true":  0,
		"scheduler.assume=false": 2,
		// The fifth decision begins 3 s after the first binding.
		"scheduler.assume_ttl=2500ms": 2,
		"scheduler.assume_ttl=11s":    0,
	} {
		o := simtest.RunInput(t, legacyInput(t, "workloads.p.count=6", "api.watch_delay=10s", "scheduler.decision_time.base=1s", set, simtest.Expecting("pods_started == 4")))
		if got := simtest.Where(o.Pods, func(pod record.Pod) bool { return pod.Reason == "OutOfcpu" }); len(got) != rejected {
			t.Errorf("%s: %d pods were rejected, want %d", set, len(got), rejected)
		}
	}
}

func TestALegacyRunWithMisfitsEnds(t *testing.T) {
	o := simtest.RunInput(t, legacyInput(t, "workloads.p.count=50", "scheduler.bind_qps=5", simtest.Expecting("pods_started == 4", "pods_pending == 46")))
	if reason := o.Pod("p-49").Reason; time.Duration(o.End) > time.Minute || !strings.Contains(reason, "Insufficient cpu") {
		t.Errorf("it ended after %g s, with the reason %q", o.End.Seconds(), reason)
	}
}

func TestWhatTheLegacySchedulerLacks(t *testing.T) {
	for set, want := range map[string]string{
		"nodes.n.taints=['a:NoSchedule']":           "has no taints",
		"workloads.p.priority=1":                    "has no priorities",
		"workloads.p.spec.affinity.nodeAffinity={}": "has no affinity",
	} {
		if o := simtest.RunInput(t, legacyInput(t, set, simtest.Expecting("pods_started == 1"))); !strings.Contains(strings.Join(o.InputWarnings, "\n"), want) {
			t.Errorf("%s: the warnings are %q", set, o.InputWarnings)
		}
	}
	files := fstest.MapFS{"s.toml": {Data: []byte(simtest.FourCores + "[storage_classes.c]")}}
	for set, want := range map[string]string{
		"workloads.p.gang=true":                               "no permit step",
		"workloads.p.volumes=[{ class = 'c', size = '1Gi' }]": "cannot place local volumes",
	} {
		if _, err := scenario.LoadFS(files, "s.toml", "scheduler.model=v1.1", set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", set, err)
		}
	}
}

// Two pods, p and q, want the one node.
func TestWhichPodsShareANode(t *testing.T) {
	port := func(keys string) string {
		return "containers = [{ name = 'c', ports = [{ containerPort = 80, " + keys + " }] }]"
	}
	disk := func(source string) string { return "volumes = [{ name = 'v', " + source + " }]" }
	http, gce, readOnly := port("hostPort = 80"), disk("gcePersistentDisk.pdName = 'd'"), disk("gcePersistentDisk = { pdName = 'd', readOnly = true }")
	ebs := disk("awsElasticBlockStore = { volumeID = 'd', readOnly = true }")
	for name, c := range map[string]struct {
		p, q          string
		today, legacy bool
	}{
		"one port":                   {http, http, false, false},
		"two ports":                  {http, port("hostPort = 81"), true, true},
		"no host port":               {port("name = 'a'"), port("name = 'a'"), true, true},
		"the host's network":         {http, "hostNetwork = true, " + port("name = 'a'"), false, false},
		"two protocols":              {http, port("hostPort = 80, protocol = 'UDP'"), true, false},
		"two addresses":              {port("hostPort = 80, hostIP = '192.0.2.1'"), port("hostPort = 80, hostIP = '192.0.2.2'"), true, false},
		"any address":                {http, port("hostPort = 80, hostIP = '192.0.2.2'"), false, false},
		"a named node's port":        {"nodeName = 'n-0', " + http, http, false, false},
		"one disk":                   {gce, readOnly, false, false},
		"a disk that both only read": {readOnly, readOnly, true, true},
		"EBS, even to read":          {ebs, ebs, false, false},
		"two kinds of disk":          {gce, ebs, true, true},
		"one iSCSI target":           {disk("iscsi.iqn = 'a'"), disk("iscsi.iqn = 'a'"), false, false},
		"one Ceph image":             {disk("rbd = { monitors = ['a', 'b'], image = 'i' }"), disk("rbd = { monitors = ['b'], image = 'i', pool = 'rbd' }"), false, false},
		"two Ceph clusters":          {disk("rbd = { monitors = ['a'], image = 'i' }"), disk("rbd = { monitors = ['b'], image = 'i' }"), true, true},
	} {
		for model, share := range map[string]bool{"v1.37": c.today, "v1.1": c.legacy} {
			o := simtest.Run(t, simtest.Instant+"[nodes.n]\ncpu = 1\nmemory = '1Gi'", "scheduler.model="+model,
				"workloads.p={ duration = '10s', spec = { "+c.p+" } }", "workloads.q={ start = '1s', spec = { "+c.q+" } }", simtest.Expecting("pods_started == 2"))
			if at := o.Pod("q-0").Bound.Seconds(); (at < 10) != share {
				t.Errorf("%s in %s: q was bound at %g s, and p ended at 10 s", name, model, at)
			}
		}
	}
}

func TestAPodThatNamesItsNodeSkipsTheScheduler(t *testing.T) {
	for _, model := range []string{"v1.37", "v1.1"} {
		o := simtest.Run(t, simtest.FourCores, "scheduler.model="+model, "nodes.n.count=3", "workloads.p={ count = 5, spec.nodeName = 'n-1' }", simtest.Expecting("pods_started == 4"))
		if stray := simtest.Where(o.Pods, func(pod record.Pod) bool { return pod.Node != "n-1" || pod.Attempts > 0 }); len(stray) > 0 || o.Pod("p-4").Reason != "OutOfcpu" {
			t.Errorf("%s: %+v", model, o.Pods)
		}
	}
}

func TestTheLegacySchedulerGetsAPodThatFailed(t *testing.T) {
	// It fails at 0, 1, 3 and 7 s. Each failure costs an event, and each retry a GET.
	o := simtest.Run(t, simtest.FourCores, "scheduler.model=v1.1", "workloads.p.cpu=5", "until=10s")
	if got := simtest.CallsMadeBy(o, record.SchedulerLimit); got != 4+3 {
		t.Errorf("it made %d calls, want 7", got)
	}
}
