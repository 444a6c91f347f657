package record

// Availability is how well one Deployment, StatefulSet or DaemonSet stayed up: a row of availability.csv.
// A figure that does not apply is NaN. docs/reference/metrics.md defines each.
type Availability struct {
	Namespace, Name, Kind string
	// Workload is NAMESPACE/NAME for an imported controller.
	Workload string
	// Wanted and Missing count replicas at the end.
	Wanted, Missing int

	MinPct, UnavailableReplicaSeconds, OutageSeconds, RecoveryMaxSeconds float64

	// History has a point for each change. Where those are very many, it keeps the worst and the last of each short stretch.
	History []ReplicaPoint
}

// ReplicaPoint is a set's replicas from some time on. Down counts those that are due, and do not serve.
type ReplicaPoint struct {
	At                    Time
	Wanted, Serving, Down int
}

// Inventory is what runs in a cluster at the end of a run, and the room that is left.
type Inventory struct {
	// Namespaces has those with the most pods first.
	Namespaces []Amount
	// Free is the room on the open nodes: those that work, and have no cordon or taint that keeps pods out.
	Free Amount
	// Roomiest is the open node with the most free CPU, of those that can take another pod.
	Roomiest               Amount
	OpenNodes, ClosedNodes int
}

// Amount is what a namespace's pods request, or what some nodes have free.
type Amount struct {
	Name                                  string
	Pods, CPUMilli, MemoryBytes, GPUMilli int64
}
