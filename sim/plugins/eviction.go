package plugins

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// PodInfo is a pod with its place and its past. It holds only during the call that is given it.
type PodInfo struct {
	*Pod
	// Owner is the kind of controller that replaces the pod when it is evicted: a Job, Deployment,
	// StatefulSet or DaemonSet. It is empty for any other pod.
	Owner scenario.Kind
	// Node is where the pod is. For a pod that waits, it is where room is being made for it, or cluster.NoNode.
	Node cluster.NodeID
	// Since is when the pod got its node or, for one that waits, when it was created. It counts from the start
	// of the run, and Age from then until now.
	Since, Age time.Duration
}

// Preemptor steers preemption. The victims are still pods of lower priority, and as few as will do on their node.
type Preemptor interface {
	// Protects returns the Age until which a pod may not evict a victim: 0 if it always may, or negative if it never may.
	// A pod that found no victims is tried again when a protection ends.
	Protects(pod *Pod, victim PodInfo) time.Duration
	// Cost rates the victims that would make room on one node. Of the candidates that break the fewest
	// disruption budgets, the least cost wins, and kube-scheduler's own rules settle a tie.
	Cost(pod *Pod, victims []PodInfo) int64
}

// Rescheduler looks at the cluster now and then, and may evict pods.
type Rescheduler interface {
	// Period is asked once, and must be above 0. Passes come at its multiples.
	Period() time.Duration
	// Reschedule is one pass. The next is left out until the cluster changes, unless it returns true.
	Reschedule(pass Pass) (again bool)
}

// Pass is what a Rescheduler can ask and do, until Reschedule returns. Env.View shows what is free.
type Pass interface {
	// Unschedulable lists the pods that have found no node, the oldest first.
	Unschedulable() []PodInfo
	// PodsOn lists the pods that are bound to a node, and not on their way out, the oldest first.
	PodsOn(node cluster.NodeID) []PodInfo
	// Fits reports whether each pod in turn would pass the filters on its new node, once they all had left their old ones.
	// It changes nothing, and takes no account of the disk space that the earlier pods would take.
	Fits(moves ...Move) bool
	// Evict asks the eviction API to delete a pod, which a disruption budget may refuse. The scheduler places any replacement.
	// If waiting is not nil, it is nominated to the victim's node, which keeps the room from pods of no higher priority.
	Evict(victim, waiting *Pod)
}

// Move is a pod, and the node to try it on. With cluster.NoNode it only leaves.
type Move struct {
	Pod  *Pod
	Node cluster.NodeID
}
