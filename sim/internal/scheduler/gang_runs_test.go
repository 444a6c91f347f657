package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

const fourSlots = "[nodes.n]\ncount = 4\ncpu = 1\nmemory = '1Gi'\n"

// gangKinds gives the keys that make one gang, of a size to be filled in.
var gangKinds = []string{
	"count = %d",
	"count = %[1]d, arrival = { process = 'batches', size = %[1]d, every = '1m' }",
	"kind = 'job', parallelism = %d",
	"kind = 'deployment', count = %d",
	"kind = 'statefulset', pod_management = 'parallel', count = %d",
}

func gangOf(name, kind string, size int) string {
	return "workloads." + name + "={ gang = true, cpu = 1, " + fmt.Sprintf(kind, size) + " }"
}

func boundPods(pods []record.Pod, workload string) []record.Pod {
	return simtest.Where(pods, func(pod record.Pod) bool { return pod.Workload == workload && pod.Bound.Happened() })
}

func TestAGangIsBoundWholeOrNotAtAll(t *testing.T) {
	for _, kind := range gangKinds {
		t.Run(kind, func(t *testing.T) {
			// Three nodes are free at once, and the fourth after 20 s.
			o := simtest.Run(t, fourSlots, "workloads.first={ cpu = 1, duration = '20s' }", gangOf("g", kind, 4), simtest.Expecting("workloads.g.pods_started == 4"))
			for _, pod := range boundPods(o.Pods, "g") {
				if at := pod.Bound.Seconds(); at < 20 || at > 24 {
					t.Errorf("%s was bound at %g s", pod.Name, at)
				}
			}

			o = simtest.Run(t, fourSlots, gangOf("g", kind, 5), simtest.Expecting("pods_bound == 0", "pods_pending == 5"))
			if timedOut := simtest.Where(o.Pods, func(pod record.Pod) bool { return strings.Contains(pod.Reason, "nodes for 4 of its 5") }); len(timedOut) != 4 {
				t.Errorf("a gang that can never fit has the reasons %+v", o.Unstarted)
			}
		})
	}
}

func TestAGangHoldsItsNodesUntilItsTimeOut(t *testing.T) {
	o := simtest.Run(t, fourSlots, gangOf("g", gangKinds[0], 5), "workloads.g.gang_timeout=30s", "workloads.late={ cpu = 1, start = '1s' }")
	if at := o.Pod("late-0").Bound.Seconds(); at < 30 || at > 30.1 {
		t.Errorf("the pod behind the gang was bound at %g s, want just after 30", at)
	}
}

func TestAGangThatKeptTimingOutStartsOnceItCan(t *testing.T) {
	for name, sets := range map[string][]string{
		"its last pod is made late": {gangOf("g", gangKinds[2], 4), "controllers.job={ qps = 0.02, burst = 1 }"},
		"it is scaled down":         {gangOf("g", gangKinds[4], 5), "api.latency=20s", "events=[{ at = '5m', do = 'scale', workload = 'g', count = 4 }]"},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, fourSlots, append(sets, "workloads.g.gang_timeout=1s", simtest.Expecting("pods_started == 4"))...)
		})
	}
}

func TestPodsThatNeverHadTheirTurnShareTheirGangsReason(t *testing.T) {
	o := simtest.Run(t, fourSlots, "workloads.g={ gang = true, gang_timeout = '1s', count = 9 }", "scheduler.decision_time.base=600ms")
	if len(o.Unstarted) != 1 || o.Unstarted[0].Pods != 9 || !strings.HasPrefix(o.Unstarted[0].Reason, "its gang timed out") {
		t.Errorf("got %+v", o.Unstarted)
	}
}

func TestEachBatchIsAGang(t *testing.T) {
	simtest.Run(t, fourSlots, gangOf("g", gangKinds[1], 3), "workloads.g.count=6", simtest.Expecting("pods_bound == 3", "pods_pending == 3"))
}

// Two Jobs of four make their pods in step, and so each gets half of the nodes.
func TestGangsUndoADeadlock(t *testing.T) {
	jobs := []string{gangOf("a", gangKinds[2], 4), gangOf("b", gangKinds[2], 4)}
	simtest.Run(t, fourSlots, append(jobs, "workloads={ a.gang = false, b.gang = false }", simtest.Expecting("workloads.a.pods_bound < 4", "workloads.b.pods_bound < 4"))...)
	o := simtest.Run(t, fourSlots, append(jobs, "workloads={ a.duration = '10s', b.duration = '10s' }", simtest.Expecting("jobs_completed == 2"))...)
	if first := min(boundPods(o.Pods, "a")[0].Bound, boundPods(o.Pods, "b")[0].Bound).Seconds(); first < 60 || first > 63 {
		t.Errorf("the first gang was bound at %g s, want just after the time-out of 60", first)
	}
}

func TestGangsThatMostlyTimeOutGetAWarningWhoseAdviceHelps(t *testing.T) {
	const queue = `
nodes.n = { count = 4, cpu = 16, memory = "1Gi" }
workloads.g = { kind = "job", gang = true, count = 100, parallelism = 16, cpu = 1, duration_per = "pod", duration = { dist = "uniform", min = "5m", max = "15m" } }
`
	isOfTimeouts := func(warning string) bool { return strings.HasPrefix(warning, "gangs timed out") }
	free, admitted := simtest.Run(t, queue), simtest.Run(t, queue, "admission.policy=easy")
	if !slices.ContainsFunc(free.Warnings, isOfTimeouts) || slices.ContainsFunc(admitted.Warnings, isOfTimeouts) {
		t.Errorf("the warnings are %q, and with a policy %q", free.Warnings, admitted.Warnings)
	}
	if before, after := free.Number("api_calls_per_s"), admitted.Number("api_calls_per_s"); after >= before {
		t.Errorf("the policy took the calls from %g to %g a second", before, after)
	}
}
