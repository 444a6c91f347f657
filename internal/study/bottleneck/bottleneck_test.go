package bottleneck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/internal/study/bottleneck"
	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
)

const burst = `
[nodes.n]
count = 40
cpu = 32
memory = "128Gi"
[workloads.w]
count = 400
cpu = "100m"
`

func find(t *testing.T, in sim.Input, metric string, steps int) *bottleneck.Result {
	t.Helper()
	result, err := bottleneck.Find(t.Context(), &trial.Bench{Base: in, Open: load.FromDisk},
		bottleneck.Options{Metric: metric, Steps: steps})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTheBestLimitComesFirst(t *testing.T) {
	for _, c := range []struct {
		sets          []string
		metric, cause string
	}{
		{[]string{"scheduler.qps=5"}, "startup_mean_s", "scheduler_qps"},
		{[]string{"scheduler.decision_time.base=100ms"}, "startup_mean_s", "scheduler_cpu"},
		{[]string{"scheduler={model='v1.1', bind_qps=5, qps=1000}"}, "startup_mean_s", "bind_limiter"},
		{[]string{"workloads.w.kind=job", "workloads.w.count=100"}, "startup_mean_s", "job_controller"},
		{[]string{"workloads.w={kind='job', count=60, duration='1s', ttl='1s'}", "controllers.ttl={qps=1, burst=1}"}, "cleanup_mean_s", "ttl_controller"},
		// 320 of the 400 fit, and the mean start-up of those would hide the rest.
		{[]string{"workloads.w.cpu=4"}, "pods_unstarted", "node_capacity"},
	} {
		r := find(t, simtest.Load(t, burst, c.sets...), "", 1)
		if r.Metric != c.metric || r.Limits[0].Cause != c.cause {
			t.Errorf("%v: got %s by %s, want %s by %s", c.sets, r.Limits[0].Cause, r.Metric, c.cause, c.metric)
		}
	}
}

// The 400 pods leave the client at 2 a second, and the loop at 10.
func TestTheLadderMovesOnAndItsOverridesGiveItsValues(t *testing.T) {
	sets := []string{"scheduler={qps=2, burst=1, decision_time.base='100ms'}"}
	r := find(t, simtest.Load(t, burst, sets...), "", 2)
	if len(r.Ladder) != 2 || r.Ladder[0].Cause != "scheduler_qps" || r.Ladder[1].Cause != "scheduler_cpu" {
		t.Fatalf("got the ladder %+v", r.Ladder)
	}
	for _, step := range r.Ladder {
		sets = append(sets, step.Set...)
		if got := simtest.Run(t, burst, sets...).Metric(r.Metric); got != step.Value {
			t.Errorf("%v gives %v, and the ladder says %v", sets, got, step.Value)
		}
	}
}

// The loop and the client each allow 5 pods a second, so either alone still holds the pace.
func TestLimitsThatOnlyMatterAsAPair(t *testing.T) {
	r := find(t, simtest.Load(t, burst, "scheduler={qps=5, burst=1, decision_time.base='200ms'}"), "", 1)
	causes := strings.Split(r.Limits[0].Cause, "+")
	slices.Sort(causes)
	if !slices.Equal(causes, []string{"scheduler_cpu", "scheduler_qps"}) {
		t.Errorf("got %+v", r.Limits[0])
	}
}

func TestReachingAQuantileThatWasNeverReachedRanksFirst(t *testing.T) {
	r := find(t, simtest.Load(t, burst, "workloads.w.cpu=4"), "workloads.w.startup_p99_s", 1)
	if _, isNumber := r.Limits[0].Value.Number(); r.Baseline.String() != "null" || !isNumber || r.Limits[0].Cause != "node_capacity" {
		t.Errorf("from %v, got %+v", r.Baseline, r.Limits[0])
	}
}

func TestNothingHelpsPodsThatSelectNoNode(t *testing.T) {
	if r := find(t, simtest.Load(t, burst, "workloads.w={count=3, spec.nodeSelector.a='b'}"), "", 3); len(r.Ladder) != 0 {
		t.Errorf("got the ladder %+v", r.Ladder)
	}
}

// A Job a second, whose pods start at once. The TTL controller needs two calls for each.
const stream = `
until = "3m"
measure.from = "1m"
[nodes.n]
count = 4
cpu = 32
memory = "128Gi"
[workloads.w]
kind = "job"
arrival = { process = "poisson", rate = 1 }
duration = "5s"
ttl = "5s"
cpu = "100m"
`

// Half of the pods fit, and start at once. So their own mean has nothing to gain from more nodes.
func TestARunThatIsCutOffCountsThePodsThatNeverStart(t *testing.T) {
	r := find(t, simtest.Load(t, burst, "until=5m", "workloads.w={count=80, cpu=32}"), "", 8)
	if r.Metric != "startup_all_mean_s" || len(r.Ladder) != 1 || r.Ladder[0].Cause != "node_capacity" {
		t.Errorf("by %s, got %+v", r.Metric, r.Ladder)
	}
}

func TestPodsThatNothingCanStartDoNotHideTheOthersWait(t *testing.T) {
	r := find(t, simtest.Load(t, burst, "scheduler.qps=5", "workloads.odd={count=1, spec.nodeSelector.a='b'}"), "", 1)
	if r.Metric != "pods_unstarted" || len(r.Ladder) != 1 || r.Ladder[0].Cause != "scheduler_qps" || r.Ladder[0].For == nil {
		t.Errorf("by %s, got %+v", r.Metric, r.Ladder)
	}
}

func TestTheLadderGoesOnWhileABacklogGrows(t *testing.T) {
	for _, c := range []struct {
		name    string
		sets    []string
		seconds float64
	}{
		{"in the run itself", []string{"controllers.ttl={qps=1, burst=1}"}, 180},
		// The bucket's 300 tokens last for five minutes.
		{"only in a longer run", []string{"controllers.ttl={qps=1, burst=300}"}, 1800},
	} {
		in := simtest.Load(t, stream, append(c.sets, "scheduler.decision_time.base=0s", "scheduler={qps=0.5, burst=1}")...)
		r := find(t, in, "", 8)
		if len(r.Ladder) != 2 || r.Ladder[0].Cause != "scheduler_qps" || r.Ladder[1].Cause != "ttl_controller" {
			t.Fatalf("%s: got %+v", c.name, r.Ladder)
		}
		if why := r.Ladder[1].For; why.Backlog != "cleanup" || why.Seconds != c.seconds {
			t.Errorf("%s: the second step is for %+v", c.name, why)
		}
		if len(r.Check.Growing) > 0 || r.Check.Seconds != 1800 || r.Ladder[1].API.Calls <= r.API.Calls {
			t.Errorf("%s: got the check %+v, and calls from %v to %v", c.name, r.Check, r.API, r.Ladder[1].API)
		}
		// With no step to spare, or with a metric that was asked for, it only says so.
		for _, r := range []*bottleneck.Result{find(t, in, "", 1), find(t, in, "startup_all_mean_s", 8)} {
			if len(r.Check.Growing) != 1 || r.Check.Growing[0].Flow != "cleanup" {
				t.Errorf("%s: got the check %+v", c.name, r.Check)
			}
		}
	}
}

func TestAFullAPIServerIsALimit(t *testing.T) {
	r := find(t, simtest.Load(t, stream, "api.capacity=10"), "", 1)
	if step := r.Ladder[0]; step.Cause != "api_capacity" || r.API.Calls > 10 || step.API.Calls < 15 {
		t.Errorf("from %+v, got %+v", r.API, step)
	}
}

func TestAComponentsSpeedIsNoStepWhereNothingQueues(t *testing.T) {
	r := find(t, simtest.Load(t, burst, "workloads.w.count=3"), "", 8)
	if len(r.Ladder) != 0 || !r.Limits[0].Helps() || r.Limits[0].Kind != "speed" {
		t.Errorf("got the ladder %+v, and first %+v", r.Ladder, r.Limits[0])
	}
}
