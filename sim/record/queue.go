package record

// Queue is a row of queues.csv. Its figures cover the Jobs that were created in the measured interval.
type Queue struct {
	Name string
	// Started counts the Jobs of which all pods ran.
	Jobs, Started, Completed, Evictions int
	// These are as the metrics of Jobs, in seconds, and not finite where those are null.
	WaitMean, WaitP50, WaitP99, TimeMean, TimeP99, SlowdownMean, Makespan float64
	// Unplaced is the pod-seconds for which pods of admitted Jobs fitted on no node.
	Unplaced float64

	// The rest covers the measured interval itself. Held is the Job-seconds of waiting for admission.
	Held float64
	// Served is the part of its demand that was admitted, from 0 to 1, or NaN if it had none.
	Served float64
	// Limit is what its Jobs waited for longest, and ShortOf the resource that they lacked then, if any.
	Limit   QueueLimit
	ShortOf string
}

// QueueLimit is what keeps a queue's Jobs waiting.
type QueueLimit string

// The limits. A queue whose Jobs never waited has none.
const (
	LimitedByQuota   QueueLimit = "quota"
	LimitedByCluster QueueLimit = "cluster"
	LimitedByPolicy  QueueLimit = "policy"
)

// QuotaRefusal is a key of a ResourceQuota for which pods had to wait.
type QuotaRefusal struct {
	// Quota is NAMESPACE/NAME. Resource and Hard are a key of its spec.hard, and that key's value.
	Quota, Resource, Hard string
	// IsUnstated is set if the pods did not say how much they need, and otherwise they needed too much.
	IsUnstated bool
	// Held is the pod-seconds of that waiting, within the measured interval.
	Held float64
}
