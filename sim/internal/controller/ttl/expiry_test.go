package ttl_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestTTL(t *testing.T) {
	simtest.CheckJobCases(t, []simtest.JobCase{
		{Rule: "no TTL never deletes", Sets: simtest.KeysOfJ(""), Jobs: []string{"j-0 made 0, Complete 11"}, Calls: map[string]int{"ttl": 0, "gc": 0}},
		{Rule: "a TTL of 0 deletes at once", Sets: simtest.KeysOfJ("", "ttl=0s"), Jobs: []string{"j-0 made 0, Complete 11, deleted 11"}},
		{Rule: "the TTL counts from a whole second", Sets: simtest.KeysOfJ("", "duration=10.75s", "ttl=1m"), Jobs: []string{"j-0 made 0, Complete 11.75, deleted 71"}},
		{Rule: "a failed Job goes too", Sets: simtest.KeysOfJ("", "failure_rate=1", "backoff_limit=0", "ttl=1m"), Jobs: []string{"j-0 made 0, BackoffLimitExceeded 11, deleted 71"}},
		{Rule: "an unfinished Job stays", Sets: simtest.KeysOfJ("", "duration=9h", "ttl=0s"), Jobs: []string{"j-0 made 0"}},
		{Rule: "a TTL that is set later counts from the finish", Sets: simtest.KeysOfJ(`{at="30s", do="set_ttl", workload="j", ttl="1m"}`),
			Jobs: []string{"j-0 made 0, Complete 11, deleted 71"}},
		{Rule: "a TTL that is lowered into the past deletes at once, with no lag",
			Sets: append(simtest.KeysOfJ(`{at="30s", do="set_ttl", workload="j", ttl="1s"}`, "ttl=1h"), simtest.Expecting("ttl_lag_max_s == 0")),
			Jobs: []string{"j-0 made 0, Complete 11, deleted 30"}},
		{Rule: "a finish time in the future defers", Sets: simtest.KeysOfJ(`{at="0s", do="clock_skew", skew="100s"}`, "ttl=0s"),
			Jobs: []string{"j-0 made 0, Complete 11, deleted 111"}, Calls: map[string]int{"ttl": 2}},
		// The tries are 5, 10, 20 … ms apart, so try n + 1 comes 5 × (2ⁿ − 1) ms after the first. The ninth succeeds.
		{Rule: "a failed GET is retried after 5 ms, doubling", Sets: simtest.KeysOfJ(`{at="70s", do="api_errors", rate=1, verb="get", for="2s"}`, "ttl=1m"),
			Jobs: []string{"j-0 made 0, Complete 11, deleted 72.275"}, Calls: map[string]int{"ttl": 9 + 1}},
		{Rule: "a failed DELETE starts again from the GET", Sets: simtest.KeysOfJ(`{at="70s", do="api_errors", rate=1, verb="delete", for="2s"}`, "ttl=1m"),
			Jobs: []string{"j-0 made 0, Complete 11, deleted 72.275"}, Calls: map[string]int{"ttl": 9 + 9}},
		// Try 19 is 1,310.715 s after the first, and the next would wait 1,310.72 s.
		{Rule: "retries are at most 1,000 s apart", Sets: simtest.KeysOfJ(`{at="70s", do="api_errors", rate=1, verb="get", for="2000s"}`, "ttl=1m"),
			Jobs: []string{"j-0 made 0, Complete 11, deleted 2381.715"}},
		{Rule: "the Job goes after its pod", Sets: simtest.KeysOfJ(`{at="70s", do="api_errors", rate=1, verb="delete", resource="pods"}`, "ttl=1m"),
			Jobs: []string{"j-0 made 0, Complete 11, deleted 71 but not gone"}},
	})
}

// race runs oneJob with a TTL of a minute and a slow control plane, and again with an
// event at some seconds from the expiry that the first run found.
func race(t *testing.T, slow string, offset float64, event string) (o *simtest.Outcome, expiry float64) {
	t.Helper()
	expiry = simtest.Run(t, simtest.OneJob, "workloads.j.ttl=1m", slow).Jobs[0].Expires.Seconds()
	return simtest.Run(t, simtest.OneJob, append(simtest.KeysOfJ(fmt.Sprintf(`{at="%vs", workload="j", %s}`, expiry+offset, event), "ttl=1m"), slow)...), expiry
}

func TestATTLRaisedWhileTheCacheIsStaleDoesNotDelete(t *testing.T) {
	// The TTL becomes an hour 1 s before expiry, and the controller hears of it 1 s after.
	// So its cache says that the Job is due, and only the live GET says otherwise.
	o, expiry := race(t, "api.watch_delay=2s", -1, `do="set_ttl", ttl="1h"`)
	if got, calls := o.Jobs[0].DeleteRequested.Seconds(), simtest.CallsMadeBy(o, "ttl"); got != expiry-60+3600 || calls != 3 {
		t.Errorf("deleted at %v s after %d calls, want %v s after one GET more than usual", got, calls, expiry-60+3600)
	}
}

func TestAJobRecreatedBetweenGetAndDeleteSurvives(t *testing.T) {
	// The GET is served 1 s after expiry, and the DELETE 1 s later. By then the name
	// belongs to another Job, and the condition on the UID saves it.
	o, _ := race(t, "api.latency=1s", 1.5, `do="recreate"`)
	if len(o.Jobs) != 2 || o.Jobs[0].Name != o.Jobs[1].Name || simtest.CallsMadeBy(o, "ttl") != 4 {
		t.Fatalf("want two Jobs of one name, and a GET and a DELETE for each, got %q and %d calls", simtest.JobStories(o), simtest.CallsMadeBy(o, "ttl"))
	}
	if job := o.Jobs[1]; !job.Finished.Happened() || job.DeleteRequested.Seconds() != job.Finished.Seconds()+60+2 {
		t.Errorf("the new Job must finish and have its own minute: %+v", job)
	}
}

func TestATTLRaisedBetweenGetAndDeleteComesTooLate(t *testing.T) {
	// The DELETE is conditional on the UID alone, which a new TTL leaves as it is.
	o, expiry := race(t, "api.latency=1s", 1.5, `do="set_ttl", ttl="1h"`)
	if got, lag := o.Jobs[0].DeleteRequested.Seconds(), o.Number("ttl_lag_max_s"); got != expiry+2 || lag != 2 {
		t.Errorf("deleted at %v s with a lag of %v s, want %v s and 2 s", got, lag, expiry+2)
	}
}

func TestAGetThatFindsNothingIsSuccess(t *testing.T) {
	// The Job is deleted by hand 1 s before expiry, and the cache still has it.
	if o, _ := race(t, "api.watch_delay=2s", -1, `do="delete"`); simtest.CallsMadeBy(o, "ttl") != 1 {
		t.Errorf("the controller made %d calls, want the one GET", simtest.CallsMadeBy(o, "ttl"))
	}
}

func manyJobsExpiringAt71s(events string, sets ...string) []string {
	return append(append(simtest.KeysOfJ(events, "count=300", "ttl=1m"), "controllers.job.burst=100000", "controllers.gc.burst=100000"), sets...)
}

func TestOnlyQPSSpeedsUpTheTTLController(t *testing.T) {
	// 600 calls, less the burst of 30.
	for set, want := range map[string]float64{"workers=1": 28.5, "workers=5": 28.5, "workers=200": 28.5, "qps=60": 9.5} {
		o := simtest.Run(t, simtest.OneJob, manyJobsExpiringAt71s("", "controllers.ttl."+set, simtest.Expecting(`cleanup_bottleneck == "ttl_controller"`))...)
		if got := o.Number("ttl_lag_max_s"); math.Abs(got-want) > 0.001 {
			t.Errorf("with %s the last Job is %v s late, want %v s", set, got, want)
		}
	}
}

func TestTTLRetriesShareABucket(t *testing.T) {
	// All 300 first tries fail. 100 retries follow after 5 ms, and the other 200 at 10 a second.
	o := simtest.Run(t, simtest.OneJob, manyJobsExpiringAt71s(`{at="70s", do="api_errors", rate=1, verb="get", for="1001ms"}`, "controllers.ttl.burst=100000")...)
	if got := o.Number("ttl_lag_max_s"); math.Abs(got-20) > 0.001 {
		t.Errorf("the last Job is %v s late, want 20 s", got)
	}
}
