package job_test

import (
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func TestJobs(t *testing.T) {
	simtest.CheckJobCases(t, []simtest.JobCase{
		{Rule: "completions run in waves of parallelism", Sets: simtest.KeysOfJ("", "completions=5", "parallelism=2"),
			Created: []float64{0, 0, 11, 11, 22}, Jobs: []string{"j-0 made 0, Complete 33"}},
		{Rule: "no more pods than completions", Sets: simtest.KeysOfJ("", "completions=2", "parallelism=9"), Created: []float64{0, 0}},
		{Rule: "completions default to parallelism", Sets: simtest.KeysOfJ("", "parallelism=3"), Created: []float64{0, 0, 0}},
		{Rule: "batches double from 1", Sets: append(simtest.KeysOfJ("", "parallelism=10"), "api.latency=1s"),
			Created: []float64{1, 2, 2, 3, 3, 3, 3, 4, 4, 4}},
		// Each pod runs for 10 s, and then come 10, 20, 40, 80, 160, 320, 600 and 600 s.
		{Rule: "the backoff doubles from 10 s to 10 minutes", Sets: simtest.KeysOfJ("", "failure_rate=1", "backoff_limit=8"),
			Created: []float64{0, 20, 50, 100, 190, 360, 690, 1300, 1910}, Jobs: []string{"j-0 made 0, BackoffLimitExceeded 1921"}},
		{Rule: "by default the seventh failure is the last", Sets: simtest.KeysOfJ("", "failure_rate=1"), Jobs: []string{"j-0 made 0, BackoffLimitExceeded 701"}},
		{Rule: "a deleted pod is a failure", Sets: simtest.KeysOfJ(`{at="5s", do="delete", workload="j", name="j-0-0"}`, "backoff_limit=0"),
			Created: []float64{0}, Jobs: []string{"j-0 made 0, BackoffLimitExceeded 6"}},
		{Rule: "an evicted pod is a failure", Sets: simtest.KeysOfJ(`{at="5s", do="drain", node="a-0"}`, "backoff_limit=0"),
			Jobs: []string{"j-0 made 0, BackoffLimitExceeded 6"}},
		// The backoff would last until 15 s, but the other pod succeeds at 10 s.
		{Rule: "a success ends the backoff", Sets: simtest.KeysOfJ(`{at="5s", do="delete", workload="j", name="j-0-0"}`, "parallelism=2", "completions=3"),
			Created: []float64{0, 0, 11, 11}, Jobs: []string{"j-0 made 0, Complete 22"}},
		{Rule: "the deadline stops the pods", Sets: append(simtest.KeysOfJ("", "completions=9", "active_deadline=15s"), simtest.Expecting("pods_succeeded == 1")),
			Created: []float64{0, 11}, Jobs: []string{"j-0 made 0, DeadlineExceeded 16"}},
		{Rule: "the deadline holds for a pod that fits nowhere", Sets: simtest.KeysOfJ("", "cpu=2000", "active_deadline=1m"), Jobs: []string{"j-0 made 0, DeadlineExceeded 61"}},
		{Rule: "a success that is seen after the deadline is too late", Sets: simtest.KeysOfJ("", "active_deadline=10.5s"), Jobs: []string{"j-0 made 0, DeadlineExceeded 10.5"}},
		// The pod that the deadline stops is one failure too many, but that is not why the Job failed. Tries: 5, 6, 8 s.
		{Rule: "an outcome stands while it cannot be written",
			Sets: simtest.KeysOfJ(`{at="4s", do="api_errors", rate=1, verb="update", resource="jobs", for="3s"}`, "active_deadline=5s", "backoff_limit=0"),
			Jobs: []string{"j-0 made 0, DeadlineExceeded 8"}},
		// Tries: 1, 2, 4, 8, 16, 32, 64, 124 and 184 s, each of one call, since the first batch fails.
		{Rule: "retries double from 1 s to a minute",
			Sets:    simtest.KeysOfJ(`{at="0s", do="api_errors", rate=1, verb="create", resource="pods", for="150s"}`, "start=1s", "parallelism=3"),
			Created: []float64{184, 184, 184}, Calls: map[string]int{"job": 8 + 3 + 3 + 1 + 1 + 1 + 3 + 1 + 1}},
		{Rule: "a Job fails only once its pods have stopped", Sets: simtest.KeysOfJ("", "duration=1h", "active_deadline=20s", "stop_time=7s"),
			Jobs: []string{"j-0 made 0, DeadlineExceeded 28"}},
		// The replacement has succeeded at 25 s, but the first pod is terminating until its node is back.
		{Rule: "and is complete only then",
			Sets: append(simtest.KeysOfJ(`{at="0.5s", do="fail_node", node="a-0", for="100s"}, {at="1s", do="cordon", node="a-0"},
				{at="1s", do="add_nodes", pool="a", count=1}, {at="5s", do="delete", workload="j", name="j-0-0"}`), "until=200s"),
			Created: []float64{0, 15}, Jobs: []string{"j-0 made 0, Complete 101.5"}},
		{Rule: "the backoff counts from when a deleted pod was last not Ready",
			Sets:    simtest.KeysOfJ(`{at="30s", do="delete", workload="j", name="j-0-0"}`, "duration=1m", "ready_time=50s", "stop_time=5s"),
			Created: []float64{0, 31}},
		{Rule: "a suspended Job waits for its resume", Sets: simtest.KeysOfJ(`{at="50s", do="resume", workload="j"}`, "suspend=true", "active_deadline=20s"),
			Created: []float64{50}, Jobs: []string{"j-0 made 0, Complete 61"}},
		{Rule: "a suspension deletes pods without counting them, and starts the deadline anew",
			Sets:    simtest.KeysOfJ(`{at="15s", do="suspend", workload="j", for="35s"}`, "completions=2", "backoff_limit=0", "active_deadline=20s"),
			Created: []float64{0, 11, 50}, Jobs: []string{"j-0 made 0, Complete 61"}},
		{Rule: "it holds for the Jobs that are still to come",
			Sets:    simtest.KeysOfJ(`{at="5s", do="suspend", workload="j", for="45s"}`, "count=2", `arrival={process="constant", rate=0.05}`),
			Created: []float64{0, 50, 50}},
		// Each pod has a creation, an event, a status when it is Ready, and a status and a patch at its end. Besides, there are
		// two to finish, and a status after each creation, which an indexed Job writes only once with that of the last end.
		{Rule: "the calls for three pods", Sets: simtest.KeysOfJ("", "completions=3"), Calls: map[string]int{"job": 3*5 + 2 + 3}},
		{Rule: "the calls for three indexes", Sets: simtest.KeysOfJ("", "completions=3", "indexed=true"), Calls: map[string]int{"job": 3*5 + 2 + 1}},
		// Create, event and status; status for Ready; status, patch, status and event.
		{Rule: "the calls for one pod", Sets: simtest.KeysOfJ("", "ttl=1m"), Calls: map[string]int{"job": 8, "ttl": 2, "gc": 7}},
		{Rule: "the calls for no pod", Sets: simtest.KeysOfJ(`{at="0s", do="api_errors", rate=1, verb="create", resource="pods"}`, "start=1s", "active_deadline=5s", "ttl=1m"),
			Jobs: []string{"j-0 made 1, DeadlineExceeded 6, deleted 66"}, Calls: map[string]int{"ttl": 2, "gc": 3}},
	})
}

func TestAWantedPodHasARowThoughItIsNeverCreated(t *testing.T) {
	for reason, sets := range map[string][]string{
		"DeadlineExceeded": simtest.KeysOfJ("", "failure_rate=1", "active_deadline=15s"),
		"JobDeleted":       simtest.KeysOfJ(`{at="15s", do="delete", workload="j"}`, "failure_rate=1"),
	} {
		o := simtest.Run(t, simtest.OneJob, append(sets, simtest.Expecting("pods_created == 1", "pods_unstarted == 1"))...)
		pod := o.Pods[slices.IndexFunc(o.Pods, func(pod record.Pod) bool { return pod.Phase == record.PhaseWanted })]
		if waited := pod.Causes[record.CauseWorkloadPolicy].Round(1e6).Seconds(); pod.Reason != reason || simtest.InRoundSeconds(pod.Submitted) != 10 || waited != 5 {
			t.Errorf("want a pod that backs off from 10 s to 15 s and ends with %s, got %+v", reason, pod)
		}
	}
}

func TestAFinishedJobHoldsItsDisk(t *testing.T) {
	const toml = simtest.OneJob + "volumes = [{ class = 'c', size = '10Gi' }]\n[storage_classes.c]\n[storage]\nreserve = true\n"
	sets := []string{"nodes.a.disks.ssd=10Gi", "workloads.j.count=2"}
	simtest.Run(t, toml, append(sets, simtest.Expecting("jobs_completed == 1", "pods_pending == 1"))...)

	o := simtest.Run(t, toml, append(sets, "workloads.j.ttl=1m", "until=1h", simtest.Expecting("jobs_deleted == 2", `startup_bottleneck == "disk_capacity"`))...)
	if freed := o.Volumes[0].Deleted; freed < o.Jobs[0].Expires || freed > o.Jobs[0].Deleted || o.Volumes[1].Bound < freed {
		t.Errorf("the first volume must go with its Job, and before the second is made: %+v, %+v", o.Jobs[0], o.Volumes)
	}
	if got := simtest.CallsMadeBy(o, "gc"); got != 2*8 {
		t.Errorf("the collector made %d calls, want 7 and one for the claim, twice", got)
	}
}

func BenchmarkOneWideJob(b *testing.B) {
	in := simtest.Load(b, simtest.OneJob, "nodes.a.count=20", "workloads.j.parallelism=10000", "workloads.j.completions=50000",
		"workloads.j.failure_rate=0.1", "workloads.j.backoff_limit=1000000", `workloads.j.duration={dist="exponential", mean="10h"}`)
	for b.Loop() {
		simtest.RunInput(b, in)
	}
}
