package cluster

import corev1 "k8s.io/api/core/v1"

// NodeID indexes a cluster's nodes.
type NodeID int32

// NoNode is the node of a pod that has none.
const NoNode NodeID = -1

// Node is what never changes about a node, for as long as a plugin lives. Under Karpenter a slot that is
// absent may be given another shape, and the plugins are then made anew before that node joins.
type Node struct {
	Name, Pool, Zone string
	// Labels includes the host name and the zone.
	Labels      map[string]string
	Taints      []corev1.Taint
	Allocatable Amounts
	Disks       []Disk
	GPUModel    string
	// Images holds the bytes of each image that the node starts with, by each of its names.
	Images map[string]int64
	// AttachLimits holds how many volumes each CSI driver can attach, where there is a limit.
	AttachLimits map[string]int
	// Annotations has only those that an autoscaler acts on.
	Annotations map[string]string
	// Price is for an hour.
	Price float64
	// Spot marks a machine that the cloud may take back, as it does at InterruptionRate an hour.
	Spot             bool
	InterruptionRate float64
	// Initial is the node's status at time 0.
	Initial NodeStatus
}

// IsPlaceholder reports whether the node only stands in a slot for one that Karpenter may launch. It never joins.
func (n *Node) IsPlaceholder() bool { return n.Pool == "" && n.Initial == Absent }

// GPUs returns the number of devices.
func (n *Node) GPUs() int { return int(n.Allocatable[GPU] / WholeGPU) }

// NodeStatus is what changes about a node. Zero is a healthy one.
type NodeStatus uint8

const (
	// Absent marks a node that has not joined the cluster yet, or has left it.
	Absent NodeStatus = 1 << iota
	// Cordoned marks a node as unschedulable.
	Cordoned
	// Unreachable marks a node whose failure has been noticed, and so has that taint.
	Unreachable
	// Down marks a node that has failed. Only the true state has it.
	Down
	// DeletionCandidate marks a node that the autoscaler finds unneeded, and has given a PreferNoSchedule taint.
	DeletionCandidate
	// ToBeDeleted marks a node that the autoscaler is removing, and has given a NoSchedule taint.
	ToBeDeleted
	// Disrupted marks a node that Karpenter is removing, and has given a NoSchedule taint.
	Disrupted
)
