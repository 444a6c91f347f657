package tables

import (
	"math"

	"github.com/ksim/ksim/sim/record"
)

const queuesDoc = "A row for each [queue](jobs.md#queues). A run without admission has no such file. The columns that are\n" +
	"named after a [metric](metrics.md) have its meaning, for the queue's measured Jobs."

// WriteQueues writes queues.csv.
func WriteQueues(d Dest, r *record.Result) error {
	fairness, isKnown := r.Metrics.Get("queue_fairness").Number()
	if !isKnown {
		fairness = math.NaN()
	}
	return writeTable(d, queueColumns(fairness), r.Queues)
}

func queueColumns(fairness float64) []column[record.Queue] {
	type row = record.Queue
	figure := func(name, doc string, get func(row) float64) column[row] {
		return number(name, doc, func(q row) float64 { return toSixDecimals(get(q)) })
	}
	return []column[row]{
		text("queue", "Its name.", func(q row) string { return q.Name }),
		integer("jobs", "Its measured Jobs.", func(q row) int64 { return int64(q.Jobs) }),
		integer("started", "Those of which all pods ran.", func(q row) int64 { return int64(q.Started) }),
		integer("completed", "Those that are complete.", func(q row) int64 { return int64(q.Completed) }),
		integer("evictions", "Their evictions, as in jobs.csv.", func(q row) int64 { return int64(q.Evictions) }),
		figure("job_wait_mean_s", "Their mean wait.", func(q row) float64 { return q.WaitMean }),
		figure("job_wait_p50_s", "Its median.", func(q row) float64 { return q.WaitP50 }),
		figure("job_wait_p99_s", "Its 99th percentile.", func(q row) float64 { return q.WaitP99 }),
		figure("job_time_mean_s", "Their mean time until they finished.", func(q row) float64 { return q.TimeMean }),
		figure("job_time_p99_s", "Its 99th percentile.", func(q row) float64 { return q.TimeP99 }),
		figure("job_slowdown_mean", "Their mean slowdown.", func(q row) float64 { return q.SlowdownMean }),
		figure("makespan_s", "From the first one's creation to the last one's finish.", func(q row) float64 { return q.Makespan }),
		figure("held_s", "The Job-seconds of waiting for admission, in the measured interval.", func(q row) float64 { return q.Held }),
		text("limit", "What they waited for longest: the queue's `quota`, room in the `cluster`, or the `policy` though there was both.",
			func(q row) string { return string(q.Limit) }),
		text("short_of", "The resource that they lacked then.", func(q row) string { return q.ShortOf }),
		figure("unplaced_s", "The pod-seconds for which pods of admitted Jobs fitted on no node.",
			func(q row) float64 { return q.Unplaced }),
		figure("served", "The part of its demand that was admitted, from 0 to 1: size times time of the admitted Jobs, over that of the "+
			"admitted and the waiting. A Job's size is its largest share of any resource of the cluster.",
			func(q row) float64 { return q.Served }),
		figure("fairness_index", "`queue_fairness`, which is the same in every row.", func(row) float64 { return fairness }),
	}
}
