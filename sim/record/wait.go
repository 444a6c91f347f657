package record

// Stage says where a pod waits on its way to running.
type Stage uint8

// The stages, in the order in which a pod passes them.
const (
	StageCreate Stage = iota
	StageQueue
	StageUnschedulable
	StageDecide
	StageVolume
	StageThrottle
	StageBind
	StageKubelet
	NumStages
)

var stageNames = [NumStages]string{
	"create", "queue", "unschedulable", "decide", "volume", "throttle", "bind", "kubelet",
}

func (s Stage) String() string { return stageNames[s] }

// Cause says why something waits.
type Cause uint8

// The causes. Their numbers never change, so a new one goes at the end, whatever its flow.
// Package internal/catalog/causes describes each.
const (
	CauseSchedulerQPS Cause = iota
	CauseBindLimiter
	CauseSchedulerCPU
	CauseAPILatency
	CauseNodeCapacity
	CauseDiskCapacity
	CauseConstraints
	CauseProvisioner
	CauseKubelet
	CauseJobController
	CauseReplicaController
	CauseWorkloadPolicy
	CauseTTLController
	CauseGarbageCollector
	CauseVolume
	CauseNodeProvisioning
	CauseQuota
	CauseNodeFailure
	CauseAPICapacity
	NumCauses

	// NumStartupCauses is the length of Pod.Causes, and never changes. The causes before it
	// hold up a pod's start-up. A later cause that does is counted there as the nearest of them.
	NumStartupCauses = CauseTTLController
)

var causeNames = [NumCauses]string{
	CauseSchedulerQPS:      "scheduler_qps",
	CauseBindLimiter:       "bind_limiter",
	CauseSchedulerCPU:      "scheduler_cpu",
	CauseAPILatency:        "api_latency",
	CauseNodeCapacity:      "node_capacity",
	CauseDiskCapacity:      "disk_capacity",
	CauseConstraints:       "constraints",
	CauseProvisioner:       "provisioner",
	CauseKubelet:           "kubelet",
	CauseJobController:     "job_controller",
	CauseReplicaController: "replica_controller",
	CauseWorkloadPolicy:    "workload_policy",
	CauseTTLController:     "ttl_controller",
	CauseGarbageCollector:  "garbage_collector",
	CauseVolume:            "volume",
	CauseNodeProvisioning:  "node_provisioning",
	CauseQuota:             "quota",
	CauseNodeFailure:       "node_failure",
	CauseAPICapacity:       "api_capacity",
}

func (c Cause) String() string { return causeNames[c] }

// Flow names a journey whose waits are added up together.
type Flow string

// FlowStartup runs from a pod's submission until it is running.
const FlowStartup Flow = "startup"

// FlowCleanup runs from a Job's expiry until it is gone.
const FlowCleanup Flow = "cleanup"

// CauseWait is one cause's part of a flow's waiting: a row of causes.csv.
type CauseWait struct {
	Flow  Flow
	Cause Cause
	// WaitSeconds sums the wait of everything submitted in the measured interval.
	WaitSeconds float64
	// ExcessSeconds is the part of WaitSeconds that an idle cluster would not have had.
	ExcessSeconds float64
	// Share is WaitSeconds over the flow's total, from 0 to 1.
	Share float64
}
