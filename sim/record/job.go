package record

// Outcome is how a Job ended.
type Outcome uint8

// The outcomes.
const (
	Unfinished Outcome = iota
	Complete
	Failed
)

// String is empty for a Job that has not finished.
func (o Outcome) String() string { return [...]string{"", "Complete", "Failed"}[o] }

// Job is a row of jobs.csv.
type Job struct {
	UID                       uint64
	Namespace, Name, Workload string
	// Measured is set if the Job was created within the measured interval.
	Measured bool
	Outcome  Outcome
	// Reason says why the Job failed.
	Reason string
	Pods   int

	// Finished is in whole seconds, as Kubernetes stores it. Reported is when it was written.
	Created, Started, Finished, Reported, Expires, DeleteRequested, Deleted Time

	// Queue is empty if the Job has none. Admitted is when it got the admission that it has at its end.
	Queue                  string
	Admitted, FirstRunning Time
	Evictions              int
	// Slowdown is NaN unless the Job is complete.
	Slowdown float64
}

// Event is one of the scenario's events, for marking on plots.
type Event struct {
	// Until is Never for an event that does not end by itself.
	At, Until Time
	// Label is the action and its target, such as "fail_node worker-3".
	Label string
}
