package cronjob_test

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/scenario"
)

// The controller looks 0.1 s after each time on the schedule.
func TestCronJobs(t *testing.T) {
	cron := func(until, events string, keys ...string) []string {
		return append(simtest.KeysOfJ(events, append([]string{"kind=cronjob", "schedule=* * * * *"}, keys...)...), "until="+until)
	}
	const day = 86400
	simtest.CheckJobCases(t, []simtest.JobCase{
		{Rule: "it does not fire as it is created", Sets: cron("200s", "", "start=1m"), Created: []float64{120.1, 180.1}},
		{Rule: "time 0 is a Monday", Sets: cron("10d", "", "schedule=30 2 * * tue"), Created: []float64{day + 9000.1, 8*day + 9000.1}},
		{Rule: "time 0 is the first of January", Sets: cron("70d", "", "schedule=@monthly"), Created: []float64{31*day + 0.1, 60*day + 0.1}},
		{Rule: "count limits the firings, and needs no until",
			Sets: []string{"workloads.j.kind=cronjob", "workloads.j.schedule=*/5 * * * *", "workloads.j.count=2"}, Created: []float64{300.1, 600.1}},
		{Rule: "29 February comes again after a century year without one", Sets: append(cron("32000d", "", "schedule=0 0 29 2 *"), simtest.Expecting("jobs_created == 21"))},
		{Rule: "allow lets Jobs overlap", Sets: cron("170s", "", "duration=100s"), Jobs: []string{"j-0 made 60.1, Complete 161.1", "j-1 made 120.1"}},
		{Rule: "forbid runs the latest missed time once the Job has finished", Sets: cron("230s", "", "duration=150s", "concurrency=forbid"),
			Jobs: []string{"j-0 made 60.1, Complete 211.1", "j-2 made 211.1"}},
		{Rule: "replace deletes the running Job", Sets: append(cron("170s", "", "duration=100s", "concurrency=replace"), simtest.Expecting("pods_succeeded == 0")),
			Jobs: []string{"j-0 made 60.1, deleted 120.1", "j-1 made 120.1"}},
		{Rule: "three complete Jobs are kept", Sets: cron("290s", ""), Jobs: []string{
			"j-0 made 60.1, Complete 71.1, deleted 251.1", "j-1 made 120.1, Complete 131.1", "j-2 made 180.1, Complete 191.1", "j-3 made 240.1, Complete 251.1"}},
		{Rule: "one failed Job is kept", Sets: cron("170s", "", "failure_rate=1", "backoff_limit=0"),
			Jobs: []string{"j-0 made 60.1, BackoffLimitExceeded 71.1, deleted 131.1", "j-1 made 120.1, BackoffLimitExceeded 131.1"}},
		{Rule: "a history of 0 keeps none", Sets: cron("100s", "", "successful_jobs_history_limit=0"), Jobs: []string{"j-0 made 60.1, Complete 71.1, deleted 71.1"}},
		{Rule: "a Job that its TTL took leaves the history", Sets: cron("170s", "", "ttl=5s", "successful_jobs_history_limit=1"),
			Jobs: []string{"j-0 made 60.1, Complete 71.1, deleted 76", "j-1 made 120.1, Complete 131.1, deleted 136"}, Calls: map[string]int{"cronjob": 2 * 5}},
		{Rule: "a failed creation is retried", Sets: cron("100s", `{at="59s", do="api_errors", rate=1, verb="create", resource="jobs", for="2s"}`), Created: []float64{61.375}},
		{Rule: "deleting it takes its Jobs and stops it", Sets: cron("1h", `{at="65s", do="delete", workload="j"}`), Jobs: []string{"j-0 made 60.1, deleted 65"}},
		{Rule: "a firing costs 7 calls", Sets: cron("200s", "", "successful_jobs_history_limit=0"), Calls: map[string]int{"cronjob": 3 * 7}},
		// Berlin is an hour ahead of UTC, and two from 31 March, which is day 90.
		{Rule: "a time zone has its summer time", Sets: cron("100d", "", "schedule=0 12 1 1,4 *", "time_zone=Europe/Berlin"),
			Created: []float64{11*3600 + 0.1, 91*day + 10*3600 + 0.1}},
		{Rule: "a suspension spares the running Job, and then the latest missed time runs",
			Sets: cron("230s", `{at="65s", do="suspend", workload="j", for="135s"}`),
			Jobs: []string{"j-0 made 60.1, Complete 71.1", "j-2 made 200, Complete 211"}},
		// From 60 s in gaps of a minute, the controller looks after 120 s, and finds nothing before 420 s.
		{Rule: "but an uneven schedule can lose it",
			Sets:    cron("450s", `{at="230s", do="resume", workload="j"}`, "suspend=true", "schedule=1,2,7 * * * *"),
			Created: []float64{420.1}},
		{Rule: "and so does a starting deadline that has passed",
			Sets:    cron("250s", `{at="200s", do="resume", workload="j"}`, "suspend=true", "starting_deadline=20s"),
			Created: []float64{240.1}},
		{Rule: "which also ends the wait of forbid", Sets: cron("250s", "", "duration=150s", "concurrency=forbid", "starting_deadline=30s"),
			Created: []float64{60.1, 240.1}},
	})
}

func TestBadJobsAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		`kind="job"; ttl="-5s"`:    "ttl",
		`kind="job"; indexed=true`: "needs completions",
		`kind="cronjob"; count=1; schedule="@daily"; time_zone="Mars/Base"`:  "is not a time zone",
		`kind="cronjob"; count=1; schedule="@daily"; time_zone="Local"`:      "is not a time zone",
		`kind="cronjob"; count=1; schedule="@daily"; starting_deadline="0s"`: "at least 1s",
		`kind="job"; stop_time="-5s"`:                                        "stop_time",
		`kind="job"; ready_time="-5s"`:                                       "ready_time",
		`kind="job"; parallelism=0`:                                          "parallelism",
		`kind="job"; completions=0`:                                          "completions",
		`kind="job"; backoff_limit=-1`:                                       "backoff_limit",
		`kind="job"; active_deadline="0s"`:                                   "active_deadline",
		`kind="job"; failure_rate=0.5`:                                       "needs a duration",
		`kind="job"; schedule="@daily"`:                                      `does not apply to kind "job"; it is for cronjob`,
		`ttl="5s"`:                                                           `does not apply to kind "pod"; it is for job, cronjob`,
		`kind="deployment"; completions=2`:                                   `does not apply to kind "deployment"`,
		`kind="cronjob"; count=1`:                                            "is required for a cronjob",
		`kind="cronjob"; schedule="@daily"`:                                  "needs until",
		`kind="cronjob"; count=1; schedule="61 * * * *"`:                     "is not a schedule",
		`kind="cronjob"; count=1; schedule="* * * *"`:                        "is not a schedule",
		`kind="cronjob"; count=1; schedule="0 0 30 2 *"`:                     "never comes",
		`kind="cronjob"; count=1; schedule=", * * * *"`:                      "schedule",
		`kind="cronjob"; count=1; schedule="TZ=UTC"`:                         "time zone",
		`kind="cronjob"; schedule="@daily"; concurrency="rarely"`:            "concurrency",
	} {
		t.Run(keys, func(t *testing.T) {
			toml := simtest.Instant + "[nodes.a]\ncpu = 1\nmemory = '1Gi'\n[workloads.j]\n" + strings.ReplaceAll(keys, "; ", "\n")
			_, err := scenario.LoadFS(fstest.MapFS{"test.toml": {Data: []byte(toml)}}, "test.toml")
			if bad := new(*input.Error); !errors.As(err, bad) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an input error with %q", err, want)
			}
		})
	}
}
