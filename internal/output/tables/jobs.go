package tables

import "github.com/ksim/ksim/sim/record"

// NewJobs returns a writer of jobs.csv.
func NewJobs(d Dest) Stream[record.Job] { return Stream[record.Job]{newEncoder(d, jobColumns())} }

func jobColumns() []column[*record.Job] {
	type row = *record.Job
	return []column[row]{
		integer("uid", "A number that no other Job of the run has.", func(j row) int64 { return int64(j.UID) }),
		text("namespace", "The Job's namespace.", func(j row) string { return j.Namespace }),
		text("name", "The Job's name.", func(j row) string { return j.Name }),
		text("workload", "The workload that the Job came from.", func(j row) string { return j.Workload }),
		boolean("measured", "Whether the Job was created within `measure`.", func(j row) bool { return j.Measured }),
		text("outcome", "Complete or Failed. Empty if the Job never finished.",
			func(j row) string { return j.Outcome.String() }),
		text("reason", "Why the Job failed: BackoffLimitExceeded or DeadlineExceeded.",
			func(j row) string { return j.Reason }),
		integer("pods", "How many pods it created.", func(j row) int64 { return int64(j.Pods) }),
		seconds("created_s", "When the Job was created.", func(j row) micros { return toMicros(j.Created) }),
		seconds("started_s", "When its controller first worked on it.",
			func(j row) micros { return toMicros(j.Started) }),
		seconds("finished_s", "When it finished, rounded down to a whole second as Kubernetes stores it, "+
			"but not before `started_s`.",
			func(j row) micros { return toMicros(j.Finished) }),
		seconds("reported_s", "When that was written.", func(j row) micros { return toMicros(j.Reported) }),
		seconds("expires_s", "When its TTL ran out, counted from the stored finish time with any clock skew.",
			func(j row) micros { return toMicros(j.Expires) }),
		seconds("delete_requested_s", "When the DELETE arrived.",
			func(j row) micros { return toMicros(j.DeleteRequested) }),
		seconds("deleted_s", "When the Job was gone.", func(j row) micros { return toMicros(j.Deleted) }),
		text("queue", "Its queue, if it has one.", func(j row) string { return j.Queue }),
		seconds("admitted_s", "When it was last admitted. Empty if it was not admitted at its end, or that of the run.",
			func(j row) micros { return toMicros(j.Admitted) }),
		seconds("first_running_s", "When all the pods that it has at once first ran.",
			func(j row) micros { return toMicros(j.FirstRunning) }),
		integer("evictions", "How often it lost its admission, or had to restart whole since a pod was taken from it.",
			func(j row) int64 { return int64(j.Evictions) }),
		number("slowdown", "Its part in `job_slowdown_mean`. Empty unless it is complete.",
			func(j row) float64 { return toSixDecimals(j.Slowdown) }),
	}
}
