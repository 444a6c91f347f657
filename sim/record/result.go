package record

// Sink receives the rows that are too many to keep. A row is valid only during
// the call, and an error stops the run. A nil function costs nothing.
type Sink struct {
	Pod    func(*Pod) error
	Job    func(*Job) error
	Volume func(*Volume) error
	Probe  func(*ProbeHit) error
	// PodStatus is called at each change to a pod that exists.
	PodStatus func(*PodStatus) error
	// Explain is called at each scheduling attempt on the pods named ExplainPod, as NAMESPACE/NAME.
	Explain    func(*Explanation)
	ExplainPod string
	// Karpenter is called at each of its decisions.
	Karpenter func(*KarpenterDecision)
	// Progress is called now and then.
	Progress func(Progress)
	// NodeMap asks for Result.NodeMap.
	NodeMap bool
}

// Progress is how far a run has come.
type Progress struct {
	Now                        Time
	PodsSubmitted, PodsStarted int64
}

// Result is everything that a run keeps.
type Result struct {
	Scenario string
	Seed     int64
	// End is the instant at which the run stopped.
	End Time
	// From and To bound the measured interval.
	From, To Time

	Metrics  Metrics
	Causes   []CauseWait
	Timeline Timeline
	// DiskUse has a series for each node with disks, or band of such nodes: the share that is used.
	DiskUse Timeline
	// NodeMap is empty unless the Sink asked for it.
	NodeMap NodeMap
	Limits  []Limit
	// ProvisionerWorkers has the workers of each storage driver.
	ProvisionerWorkers []int
	NodeResources      []NodeResource
	Nodes              []Node
	// Startup describes all measured pods first, and then each workload.
	Startup []Latency
	// Holdups splits the start-up part of Causes by workload and obstacle, the longest first.
	Holdups []Holdup
	// JobWaits describes all measured Jobs.
	JobWaits JobWaits
	// Unstarted groups the pods that never ran, largest group first.
	Unstarted []PodGroup
	// Availability has a row for each Deployment, StatefulSet and DaemonSet that was created.
	Availability []Availability
	// Queues has a row for each queue, in the order of their names. It is nil if the run has no admission.
	Queues []Queue
	// QuotaRefusals is in the order of quotas and their keys.
	QuotaRefusals []QuotaRefusal
	// Loads has a row for each of those that has a load.
	Loads []Load
	// Scaling lists the autoscalers' decisions, in the order of time. It is nil only if the run has no autoscaler.
	Scaling []Scaling
	// Idle adds up the unused part of the autoscaled nodes by what kept them, the largest first.
	Idle []IdleNodes
	// PoolsAtMax names the pools that could have helped a pod, had they been allowed to grow.
	PoolsAtMax []string
	// Inventory is nil unless the run has an import.
	Inventory *Inventory
	// Topologies lists the stream topologies that were submitted.
	Topologies []Topology
	// Fill follows a packing experiment, if there is one, in steps of 1% of the GPU capacity.
	Fill []FillPoint
	// PluginMetrics describes those of Metrics that plugins have added.
	PluginMetrics []PluginMetric
	// Traces accounts for the rows of each trace.
	Traces []TraceRows
	// Events lists the scenario's events that took place, in order.
	Events []Event
	// InputWarnings were known before the run. They name files and lines.
	InputWarnings []string
	// Warnings name what happened in the run that may make its figures mislead.
	Warnings []string
}

// NodeMap is the share of each resource that pods request. It has a series for each
// node with the resource, or band of such nodes, and the same steps as DiskUse.
type NodeMap struct{ CPU, Memory, GPU Timeline }

// Latency is the distribution of start-up times of some measured pods.
type Latency struct {
	// Workload is empty for all pods together.
	Workload        string
	Pods, Unstarted int
	// Curve rises through the started pods. Its shares are of all Pods, so it
	// stops short of 1 if some never started.
	Curve []LatencyPoint
	// StageSeconds is the mean wait of a pod in each stage.
	StageSeconds [NumStages]float64
}

// JobWaits is the distribution of the times from a Job's creation until all its pods first ran.
type JobWaits struct {
	Jobs, Unstarted int
	// Curve is as that of a Latency, with shares of all Jobs.
	Curve []LatencyPoint
}

// LatencyPoint says that Share of the pods, or Jobs, had started within Seconds.
type LatencyPoint struct{ Seconds, Share float64 }

// PodGroup counts the pods of a workload that share a fate.
type PodGroup struct {
	Workload string
	Reason   string
	Pods     int
	// AwaitsAdmission is set if Reason says why their Job was not admitted from its queue.
	AwaitsAdmission bool
}

// FillPoint is the GPU that was still unallocated when so much had been asked for, both as percentages of the capacity.
type FillPoint struct{ DemandPct, UnallocatedPct float64 }
