package record

import "time"

// Timeline is timeline.csv, by column. Row i covers the times from i × Step up to
// (i+1) × Step: a rate is per second over that step, and a level is its mean.
type Timeline struct {
	Step   time.Duration
	Series []Series
}

// Series is one column of a Timeline. NaN stands for "does not apply".
type Series struct {
	Name   Column
	Values []float64
}

// Column is the name of a Series.
type Column string

// The columns that every timeline has, beside those of Waiting, Calls and Tokens.
const (
	SubmitRate Column = "submit_per_s"
	BindRate   Column = "bind_per_s"
	StartRate  Column = "start_per_s"
	FinishRate Column = "finish_per_s"
	DeleteRate Column = "delete_per_s"

	QueueActive        Column = "queue_active"
	QueueBackoff       Column = "queue_backoff"
	QueueUnschedulable Column = "queue_unschedulable"
	QueuePermit        Column = "queue_permit"
	QueueBinding       Column = "queue_binding"

	PodsRunning       Column = "pods_running"
	NodesInUse        Column = "nodes_in_use"
	CPUUtilization    Column = "cpu_utilization"
	MemoryUtilization Column = "memory_utilization"
	GPUUtilization    Column = "gpu_utilization"
	DiskUtilization   Column = "disk_utilization"
)

// The columns about the bill, which every timeline has too.
const (
	NodesBilled Column = "nodes_billed"
	NodesReady  Column = "nodes_ready"
	HourlyCost  Column = "billed_cost_per_h"
)

// The columns about Jobs, which every timeline has too.
const (
	JobsActive    Column = "jobs_active"
	JobsRetained  Column = "jobs_retained"
	JobsExpired   Column = "jobs_expired"
	JobsDeleting  Column = "jobs_deleting"
	PodsRetained  Column = "pods_retained"
	JobDeleteRate Column = "job_delete_per_s"
)

// The columns about the API server, which every timeline has too.
const (
	APICallRate   Column = "api_calls_per_s"
	ObjectsStored Column = "objects_stored"
)

// The columns of a run that has a Deployment, StatefulSet or DaemonSet.
const (
	ReplicasWanted  Column = "replicas_wanted"
	ReplicasServing Column = "replicas_serving"
)

// Waiting names the column that counts the pods waiting for a cause.
func Waiting(cause Cause) Column { return Column("waiting_" + cause.String()) }

// Calls names the column that gives the tokens a second that a Limit handed out.
func Calls(limit string) Column { return Column(limit + "_calls_per_s") }

// Tokens names the column that gives the tokens left in a Limit as each step begins.
func Tokens(limit string) Column { return Column(limit + "_tokens") }

// Rows returns the number of steps.
func (t *Timeline) Rows() int {
	if len(t.Series) == 0 {
		return 0
	}
	return len(t.Series[0].Values)
}

// Values returns a column, or nil if the timeline lacks it.
func (t *Timeline) Values(name Column) []float64 {
	for _, s := range t.Series {
		if s.Name == name {
			return s.Values
		}
	}
	return nil
}

// Limit is a token bucket of the control plane.
type Limit struct {
	// Name is the client that the bucket belongs to, such as SchedulerLimit.
	Name  string
	QPS   float64
	Burst int
}

// SchedulerLimit names the bucket of the scheduler's API client.
const SchedulerLimit = "scheduler"

// BindLimit names the bucket at the head of the 2015 scheduler's loop.
const BindLimit = "bind_limiter"

// ProvisionerLimit names the bucket of the first provisioner that has one. A second driver's ends in _2, and so on.
const ProvisionerLimit = "provisioner"

// CapacityLimit names the bucket from which CSIStorageCapacity objects are written.
const CapacityLimit = "capacity_reports"
