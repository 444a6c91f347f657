package record

import "time"

// Phase is a pod's last phase.
type Phase uint8

// The phases. PhaseWanted is ksim's own: the pod was due, but never created.
const (
	PhaseWanted Phase = iota
	PhasePending
	PhaseRunning
	PhaseSucceeded
	PhaseFailed
)

func (p Phase) String() string {
	return [...]string{"Wanted", "Pending", "Running", "Succeeded", "Failed"}[p]
}

// Finished reports whether the pod has stopped for good.
func (p Phase) Finished() bool { return p >= PhaseSucceeded }

// ReasonEvicted is the Reason of a pod that was taken off a failed or drained node.
const ReasonEvicted = "Evicted"

// ReasonPreempted is the Reason of a pod that was deleted to make room for another.
const ReasonPreempted = "Preempted"

// Pod is a row of pods.csv. Text that does not apply is empty.
type Pod struct {
	UID       uint64
	Namespace string
	Name      string
	Workload  string
	Job       string
	// Measured is set if the pod was submitted within the measured interval.
	Measured bool
	Node     string
	Phase    Phase
	// Reason says why the pod is pending, or why it failed or was deleted before its end.
	Reason string
	// Attempts counts the scheduler's decisions on the pod.
	Attempts int
	Priority int32

	CPUMilli    int64
	MemoryBytes int64
	// GPUMilli is the request over all devices, at 1,000 a device.
	GPUMilli int64
	// Duration is how long the pod was meant to run. Negative means for ever.
	Duration time.Duration

	Submitted, Created, Bound, Running, Finished, Deleted Time

	// Ready is when the pod was first Ready.
	Ready Time

	// Waits and Causes each split the same total: from Submitted to Running, or,
	// for a pod that never ran, to its own end or that of the run.
	Waits  [NumStages]time.Duration
	Causes [NumStartupCauses]time.Duration
}

// PodStatus is a pod as the API server has it just after a change.
type PodStatus struct {
	At              Time
	UID             uint64
	Namespace, Name string
	// Workload is NAMESPACE/NAME for the pod of an imported controller.
	Workload string
	Node     string
	// Revision is 0 for a set's first template, and rises with each rollout. Older imported ones are below 0.
	Revision                 int
	Phase                    Phase
	Ready, Terminating, Gone bool
}

// ClaimsFollow stands in a pod's Reason between the scheduler's message and what is said of the pod's own claims.
const ClaimsFollow = ". Its "
