//go:build shared

package job_test

import (
	"math"
	"slices"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func runSharedJobs(t *testing.T, name string, sets ...string) *simtest.Outcome {
	t.Helper()
	return simtest.RunInput(t, simtest.LoadFile(t, simtest.SharedFile(t, "cases/"+name+".toml"), sets...))
}

func TestTheSharedJobCases(t *testing.T) {
	for name, metric := range map[string]string{"ttl-backlog": "ttl_lag_max_s", "job-controller-limit": "last_bind_s", "ttl-holds-disks": "last_bind_s"} {
		t.Run(name, func(t *testing.T) { t.Logf("%s is %v", metric, runSharedJobs(t, name).Number(metric)) })
	}
}

func TestJobRatesFollowARealControlPlane(t *testing.T) {
	backlog := runSharedJobs(t, "ttl-backlog")
	// In the recording all pods ended at once. Here a cordon holds them until all are
	// created, and then they start, and so end, together.
	together := runSharedJobs(t, "job-controller-limit", "expect=[]", "scheduler.qps=5000", "scheduler.burst=5000",
		`events=[{at="0s", do="cordon", pool="worker", for="2m"}]`)
	var starts []float64
	for _, pod := range runSharedJobs(t, "job-controller-limit").Pods {
		starts = append(starts, pod.Bound.Seconds())
	}
	times := func(o *simtest.Outcome, of func(record.Job) record.Time) (seconds []float64) {
		for _, job := range o.Jobs {
			seconds = append(seconds, of(job).Seconds())
		}
		return seconds
	}
	gone := func(job record.Job) record.Time { return job.Deleted }
	for _, c := range []struct {
		recording, column string
		simulated         []float64
	}{
		{"ttl-backlog.csv", "job_gone_s", times(backlog, gone)},
		{"jobs-end-to-end.csv", "bound_s", starts},
		{"jobs-end-to-end.csv", "job_complete_s", times(together, func(job record.Job) record.Time { return job.Reported })},
		{"jobs-end-to-end.csv", "job_gone_s", times(together, gone)},
	} {
		// From the 50th to the 450th, which leaves out the burst and the tail.
		rate := func(times []float64) float64 { slices.Sort(times); return 400 / (times[449] - times[49]) }
		got, want := rate(c.simulated), rate(simtest.RecordedTimes(t, c.recording, c.column))
		t.Logf("%s, %s: %.2f a second, and %.2f recorded", c.recording, c.column, got, want)
		if math.Abs(got/want-1) > 0.1 {
			t.Error("they differ by more than 10%")
		}
	}
}
