package realkueue

import (
	corev1 "k8s.io/api/core/v1"
	config "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// Case is a set of queues and what is asked of them, with what Kueue did once it has been run. It is stored as JSON.
// It has either Steps, or Arrivals and Until.
type Case struct {
	About          string                            `json:"about"`
	FairSharing    *config.FairSharing               `json:"fairSharing,omitempty"`
	BlockAdmission bool                              `json:"blockAdmission,omitempty"`
	Flavors        []Named[kueue.ResourceFlavorSpec] `json:"flavors"`
	Cohorts        []Named[kueue.CohortSpec]         `json:"cohorts,omitempty"`
	// ClusterQueues select all namespaces, and each has a LocalQueue of its own name.
	ClusterQueues []Named[kueue.ClusterQueueSpec] `json:"clusterQueues"`

	Steps []Step `json:"steps,omitempty"`

	WaitForPodsReady *config.WaitForPodsReady `json:"waitForPodsReady,omitempty"`
	Arrivals         []Arrival                `json:"arrivals,omitempty"`
	// MutesQueues keeps the status of ClusterQueues from all controllers, as is always so in Steps.
	MutesQueues bool `json:"mutesQueues,omitempty"`
	// Until is the second at which a whole run ends.
	Until float64 `json:"until,omitempty"`
}

// Named is one of Kueue's objects.
type Named[Spec any] struct {
	Name string `json:"name"`
	Spec Spec   `json:"spec"`
}

// Job is a batch Job that names a queue.
type Job struct {
	Name     string `json:"name"`
	Queue    string `json:"queue"`
	Priority int32  `json:"priority"`
	// Pods is its parallelism, and its completions unless an Arrival gives those.
	Pods         int32               `json:"pods"`
	MinPods      int32               `json:"minPods,omitempty"`
	Requests     corev1.ResourceList `json:"requests"`
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Affinity     *corev1.Affinity    `json:"affinity,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
	// Unready pods do not start until a step says so.
	Unready bool `json:"unready,omitempty"`
}

// Step changes some Jobs, creates others a second apart, and only then lets the scheduler run for four seconds.
type Step struct {
	Ready []string `json:"ready,omitempty"`
	// Succeed has the number of pods that succeed, by Job.
	Succeed map[string]int32 `json:"succeed,omitempty"`
	Finish  []string         `json:"finish,omitempty"`
	Submit  []Job            `json:"submit,omitempty"`
	Outcome *Outcome         `json:"outcome,omitempty"`
}

// Outcome is the state after a step, with the step's preemptions. Its lists are sorted.
type Outcome struct {
	Admitted  map[string]Admission `json:"admitted"`
	Pending   []string             `json:"pending"`
	Preempted []Preemption         `json:"preempted"`
}

// Admission is the quota that a Job was given.
type Admission struct {
	Pods    int32                                                 `json:"pods"`
	Flavors map[corev1.ResourceName]kueue.ResourceFlavorReference `json:"flavors"`
}

// Preemption is the eviction of one Job for another.
type Preemption struct {
	Job    string `json:"job"`
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// Arrival is a Job of a whole run, in which the scheduler is always at work. Times are seconds.
type Arrival struct {
	Job
	At          float64 `json:"at"`
	Completions int32   `json:"completions"`
	// These count from the start of each of its pods.
	ReadyAfter float64  `json:"readyAfter,omitempty"`
	Duration   float64  `json:"duration"`
	History    []Change `json:"history,omitempty"`
}

// Change is something that happened to a Job in a whole run.
type Change struct {
	At   float64 `json:"at"`
	What What    `json:"what"`
	// Admission is given only with Admitted.
	*Admission
}

// What is the kind of a Change.
type What string

// The kinds of Change. The evictions have the names of Kueue's reasons.
const (
	Admitted    What = "Admitted"
	Preempted   What = kueue.WorkloadEvictedByPreemption
	TimedOut    What = kueue.WorkloadEvictedByPodsReadyTimeout
	Deactivated What = kueue.WorkloadDeactivated + "DueTo" + kueue.WorkloadRequeuingLimitExceeded
	Finished    What = "Finished"
)
