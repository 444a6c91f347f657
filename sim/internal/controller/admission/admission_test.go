package admission_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// twoJobs has two nodes of two cores, and the Jobs a and b, each of which needs them all for 100 s.
const twoJobs = simtest.Instant + `
[admission]
policy = "fcfs"
[nodes.n]
count = 2
cpu = 2
memory = "4Gi"
[workloads.a]
kind = "job"
cpu = 1
parallelism = 4
duration = "100s"
[workloads.b]
kind = "job"
start = "10s"
cpu = 1
parallelism = 4
duration = "100s"
`

// stories tells when each Job was last admitted and when it finished.
func stories(o *simtest.Outcome) (told []string) {
	for _, job := range o.Jobs {
		told = append(told, fmt.Sprint(job.Workload, " ", simtest.WholeSeconds(job.Admitted), " ", simtest.WholeSeconds(job.Finished)))
	}
	slices.Sort(told)
	return told
}

func TestWhatIsFree(t *testing.T) {
	for _, c := range []struct {
		rule   string
		sets   []string
		jobs   []string
		reason string
	}{
		{rule: "room comes back when the pods succeed", jobs: []string{"a 0 101", "b 100 201"}},
		{
			rule: "a pod that needs no successor gives its room back",
			sets: []string{"workloads.a.completions=5", "workloads.b.parallelism=3"},
			jobs: []string{"a 0 202", "b 100 201"},
		},
		{
			rule: "a Job that fails gives its room back",
			sets: []string{"workloads.a.active_deadline=50s"},
			jobs: []string{"a 0 51", "b 51 152"},
		},
		{
			rule: "the deadline counts from admission",
			sets: []string{"workloads.b.active_deadline=150s", simtest.Expecting("jobs_completed == 2")},
			jobs: []string{"a 0 101", "b 100 201"},
		},
		{
			rule: "a suspended Job gives its room back, and queues again",
			sets: []string{"events=[{ at = '20s', do = 'suspend', workload = 'a' }, { at = '30s', do = 'resume', workload = 'a' }]"},
			jobs: []string{"a 120 221", "b 20 121"},
		},
		{
			rule: "other pods take room",
			sets: []string{"workloads.p={ cpu = 1, duration = '500s' }", "workloads.a.start=1s", "workloads.a.parallelism=3"},
			jobs: []string{"a 1 102", "b 500 601"},
		},
		{
			rule: "a Job that is too large while a node is cordoned lets others pass",
			sets: []string{
				"events=[{ at = '1s', do = 'cordon', node = 'n-0', for = '300s' }]", "workloads.a.start=2s", "workloads.b.parallelism=2",
			},
			jobs: []string{"a 301 402", "b 10 111"},
		},
		{
			rule:   "a Job larger than the cluster holds up no other",
			sets:   []string{"workloads.a.parallelism=5"},
			jobs:   []string{"a - -", "b 10 111"},
			reason: "its Job asks for more cpu than all the working nodes have",
		},
		{
			rule:   "nor does one larger than its quota",
			sets:   []string{"queues.q={ quota = { cpu = 3 } }", "workloads.a.queue=q", "workloads.b.queue=q", "workloads.b.parallelism=3"},
			jobs:   []string{"a - -", "b 10 111"},
			reason: "its Job asks for more cpu than the whole quota of the queue q",
		},
	} {
		t.Run(c.rule, func(t *testing.T) {
			o := simtest.Run(t, twoJobs, c.sets...)
			if diff := cmp.Diff(c.jobs, stories(o)); diff != "" {
				t.Errorf("Jobs (-want +got):\n%s", diff)
			}
			if c.reason == "" {
				return
			}
			if got := o.Unstarted[0].Reason; got != c.reason {
				t.Errorf("the reason is %q, want %q", got, c.reason)
			}
			if !strings.Contains(strings.Join(o.Warnings, "\n"), c.reason) || o.Text("startup_bottleneck") != "quota" {
				t.Errorf("the warnings are %q, and the bottleneck %s", o.Warnings, o.Text("startup_bottleneck"))
			}
		})
	}
}

func TestTheFiguresOfQueues(t *testing.T) {
	// b waits 90 s and is admitted for 101 s, so it is served for 101/191 of its time. Its slowdown is 191/100.
	o := simtest.Run(t, twoJobs, "workloads.a.queue=x", "workloads.b.queue=y", simtest.Expecting(
		"job_wait_mean_s == 45", "job_time_mean_s == 146", "job_slowdown_mean == 1.46", "makespan_s == 201",
		"workloads.b.job_wait_p99_s == 90", "workloads.b.makespan_s == 191", "work_lost_s == 0", "jobs_evicted == 0",
		"queue_fairness > 0.9132", "queue_fairness < 0.9133",
	))
	want := record.Queue{
		Name: "y", Jobs: 1, Started: 1, Completed: 1, WaitMean: 90, WaitP50: 90, WaitP99: 90, TimeMean: 191, TimeP99: 191,
		SlowdownMean: 1.91, Makespan: 191, Held: 90, Served: 101.0 / 191, Limit: record.LimitedByCluster, ShortOf: "cpu",
	}
	if diff := cmp.Diff(want, o.Queues[1]); diff != "" {
		t.Errorf("the queue (-want +got):\n%s", diff)
	}
	if wait := o.Causes[0]; wait.Cause != record.CauseQuota || wait.WaitSeconds != 4*90 {
		t.Errorf("the longest wait is %+v, want 360 s of quota", wait)
	}
}

func TestQuotaThatFitsOnNoNode(t *testing.T) {
	// Three cores are free in all, so b is admitted at once, but its pod of two has to wait for a whole node.
	o := simtest.Run(t, twoJobs, "workloads.a.parallelism=2", "workloads.a.cpu=0.5", "workloads.b.parallelism=1", "workloads.b.cpu=2")
	if q := o.Queues[0]; q.Held != 0 || q.Unplaced != 90 || o.Text("startup_bottleneck") != "node_capacity" {
		t.Errorf("the queue is %+v, and the bottleneck %s", q, o.Text("startup_bottleneck"))
	}
}

type policy func(plugins.Round)

func (p policy) Admit(round plugins.Round) { p(round) }

func withPolicy(t *testing.T, p policy, sets ...string) sim.Input {
	t.Helper()
	in := simtest.Load(t, twoJobs, append(sets, "admission.policy=mine")...)
	in.Plugins = plugins.Registry{"mine": func(plugins.Env) (plugins.Plugin, error) { return plugins.Plugin{Admission: p}, nil }}
	return in
}

// takeTurns gives each Job the cluster for a minute.
func takeTurns(round plugins.Round) {
	for next := range round.Waiting() {
		if running := round.Running(); len(running) > 0 {
			if over := running[0].Admitted + time.Minute; over > round.Now() {
				round.CallAt(over)
				return
			}
			round.Evict(running[0])
		}
		round.Admit(next)
	}
}

func TestAPolicyThatEvicts(t *testing.T) {
	// Each Job runs for 60 s, keeps 50 of them, and needs 50 more. The pods that are stopped count as no failure.
	o := simtest.RunInput(t, withPolicy(t, takeTurns,
		"workloads.a.checkpoint_every=25s", "workloads.b.checkpoint_every=25s", "workloads.a.backoff_limit=0",
		simtest.Expecting("jobs_completed == 2", "jobs_evicted == 2", "work_lost_s == 80", "job_wait_mean_s == 25")))
	if diff := cmp.Diff([]string{"a 120 171", "b 170 221"}, stories(o)); diff != "" {
		t.Errorf("Jobs (-want +got):\n%s", diff)
	}
}

func TestAPolicyThatOnlyPollsLetsTheRunEnd(t *testing.T) {
	o := simtest.RunInput(t, withPolicy(t, func(round plugins.Round) {
		for job := range round.Waiting() {
			round.Explain(job, "power is dear")
		}
		round.CallAt(round.Now() + time.Second)
	}))
	if got, want := o.Unstarted[0].Reason, "its Job waits in the queue default: power is dear"; got != want {
		t.Errorf("the reason is %q, want %q", got, want)
	}
	if o.Queues[0].Limit != record.LimitedByPolicy || !strings.Contains(strings.Join(o.Warnings, ""), "changed nothing") {
		t.Errorf("the limit is %q, and the warnings are %q", o.Queues[0].Limit, o.Warnings)
	}
}

func TestAFaultyPolicyStopsTheRun(t *testing.T) {
	forEachWaiting := func(do func(plugins.Round, *plugins.Job)) policy {
		return func(round plugins.Round) {
			for job := range round.Waiting() {
				do(round, job)
			}
		}
	}
	for want, p := range map[string]policy{
		"plugin mine panicked in Admit after it was shown the Job default/a-0, at 0s with seed 1: oops": forEachWaiting(
			func(plugins.Round, *plugins.Job) { panic("oops") }),
		"plugin mine evicted the Job a-0, which was not running": forEachWaiting(plugins.Round.Evict),
		"plugin mine admitted the Job a-0, which was not waiting": forEachWaiting(func(round plugins.Round, job *plugins.Job) {
			round.Admit(job)
			round.Admit(job)
		}),
		"plugin mine evicted the Job a-0 100 times while no time passed": forEachWaiting(func(round plugins.Round, job *plugins.Job) {
			round.Admit(job)
			round.Evict(job)
		}),
		"plugin mine asked to be called at 0s, which is not later": func(round plugins.Round) { round.CallAt(round.Now()) },
	} {
		_, err := sim.Run(context.Background(), withPolicy(t, p), record.Sink{})
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
