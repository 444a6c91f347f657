package sim_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// Five Jobs a second, which no client's own limit holds back.
const steadyJobs = `
until = "5m"
[nodes.n]
count = 50
cpu = 64
memory = "256Gi"
[scheduler]
qps = 1000
[controllers]
job.qps = 1000
ttl.qps = 1000
gc.qps = 1000
[workloads.ci]
kind = "job"
arrival = { process = "poisson", rate = 5 }
duration = "10s"
cpu = "100m"
`

// A pod costs a binding, a GET and a PATCH to run, and the same two to end: 5 calls. Ten pods go in step.
func TestCallsAndObjectsAreCounted(t *testing.T) {
	const pods = `
until = "100s"
[nodes.n]
count = 1
cpu = 64
memory = "256Gi"
[kubelet]
runtime_slots = 10
[workloads.w]
count = 10
duration = "20s"
cpu = 1
`
	o := simtest.Run(t, pods)
	mean, peak, objects := o.Number("api_calls_per_s"), o.Number("api_calls_peak_per_s"), o.Number("objects_peak")
	if mean != 0.5 || peak != 20 || objects != 10 {
		t.Errorf("got %v calls a second, a peak of %v and %v objects; want 0.5, 20 and 10", mean, peak, objects)
	}
	o = simtest.Run(t, pods, "measure.from=10s", "measure.to=50s")
	if mean := o.Number("api_calls_per_s"); mean != 0.5 {
		t.Errorf("the 20 calls that end the pods make %v a second over 40 s", mean)
	}
	o = simtest.Run(t, pods, "measure.from=50s")
	if peak, objects := o.Number("api_calls_peak_per_s"), o.Number("objects_peak"); peak != 0 || objects != 0 {
		t.Errorf("after all pods have gone there is a peak of %v calls and %v objects", peak, objects)
	}
}

func TestAFullServerIsTheCauseEvenBehindAControllersWorkers(t *testing.T) {
	run := func(sets ...string) *simtest.Outcome {
		return simtest.Run(t, steadyJobs, append(sets, "workloads.ci.ttl=10s")...)
	}
	free, full := run(), run("api.capacity=40")
	if got := full.Text("startup_bottleneck"); got != "api_capacity" {
		t.Errorf("start-up was limited by %s", got)
	}
	if got := run("api.capacity=80").Text("cleanup_bottleneck"); got != "api_capacity" {
		t.Errorf("clean-up was limited by %s", got)
	}
	if got := full.Number("api_calls_peak_per_s"); got != 40 {
		t.Errorf("the peak is %v calls a second", got)
	}
	// The timeline and the causes tell the same story.
	inTimeline := floats.Sum(full.Timeline.Values(record.Waiting(record.CauseAPICapacity))) * full.Timeline.Step.Seconds()
	if first := full.Causes[0]; math.Abs(inTimeline/first.WaitSeconds-1) > 1e-3 {
		t.Errorf("the timeline has %v s of api_capacity, and the causes have %+v", inTimeline, first)
	}
	if got, want := run("api.capacity=1e5").Number("startup_mean_s"), free.Number("startup_mean_s"); math.Abs(got-want) > 0.01 {
		t.Errorf("with ample capacity pods start in %v s, and with no limit in %v s", got, want)
	}
	// A client that is short of tokens is to blame itself, though its calls queue a little too.
	if got := run("api.capacity=100", "controllers.job.qps=10").Text("startup_bottleneck"); got != "job_controller" {
		t.Errorf("with few tokens, start-up was limited by %s", got)
	}
}

// 2 GiB hold 631,612 Jobs, which at 5 a second take a little over 35 hours.
func TestRetainedJobsThatHeadForEtcdsQuotaGetAWarning(t *testing.T) {
	for _, tc := range []struct {
		sets []string
		want string
	}{
		{nil, "give them a ttl"},
		{[]string{"workloads.ci.ttl=48h"}, "a shorter ttl"},
		{[]string{"workloads.ci.ttl=24h"}, ""},
		{[]string{"workloads.ci.ttl=10s"}, ""},
		{[]string{"workloads.ci.ttl=10s", "controllers.gc.qps=5"}, "clean-up must go faster"},
		{[]string{"workloads.ci.count=600"}, ""}, // No more are coming.
	} {
		o := simtest.Run(t, steadyJobs, append(tc.sets, "measure.from=1m")...)
		got := strings.Join(simtest.Where(o.Warnings, func(w string) bool { return strings.Contains(w, "etcd") }), "")
		if (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) {
			t.Errorf("%v: got %q, want %q", tc.sets, got, tc.want)
		}
		if tc.sets == nil && !strings.Contains(got, "about 35 h") && !strings.Contains(got, "about 36 h") {
			t.Errorf("got %q, want 35 or 36 hours", got)
		}
	}
}

// Of three pods that come at 10 s, one fits. The other two wait for the 90 s that are left.
func TestTheMeanOfAllCountsPodsThatNeverStart(t *testing.T) {
	o := simtest.Run(t, `
until = "100s"
nodes.n = { count = 1, cpu = 1, memory = "8Gi" }
workloads.w = { count = 3, cpu = 1, start = "10s" }
`)
	if got, want := o.Number("startup_all_mean_s"), (o.Number("startup_mean_s")+2*90)/3; math.Abs(got-want) > 1e-6 {
		t.Errorf("got %v, want %v", got, want)
	}
}
