// Package plugins defines how scheduling policies plug in. A plugin has some
// of the parts that Plugin lists. It belongs to one run, and sees the scheduler's
// belief about the cluster, which lags the truth.
package plugins

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
)

// Pod is what a plugin knows of the pod that is being scheduled.
type Pod struct {
	*cluster.Class
	// Draws keys random draws that are the pod's own. Derive from it by name.
	Draws engine.Key
	// Set is the Deployment or other set that the pod belongs to, or 0.
	Set cluster.SetID
	// Gang is nil for a pod that starts alone.
	Gang *cluster.Gang
	// Terminating is set for a placed pod that has been deleted, and has yet to stop.
	Terminating bool
	// Only is set for a DaemonSet's pod, which is offered no other node.
	Only *cluster.NodeID
}

// Plugin holds the parts that a plugin has. Any of them may be nil.
type Plugin struct {
	Filter    Filter
	Scorer    Scorer
	Tracker   Tracker
	Permit    Permit
	Admission Admission

	// A scheduler runs at most one of each of these.
	Ranker      Ranker
	Preemptor   Preemptor
	Rescheduler Rescheduler
}

// Permit can hold a group of pods on their nodes, unbound, until it lets them all go.
type Permit interface {
	// Group returns the pod's group, or 0 if it has none.
	Group(pod *Pod) GroupID
	// Permit is asked when a member has been given a node. An answer of 0 binds all
	// that are held. Otherwise it is how long the first of them may wait, after which
	// the whole group gives up its nodes and backs off.
	Permit(pod *Pod) time.Duration
}

// PermitReason is optional for a Permit, and says what a pod waits for.
type PermitReason interface {
	// PermitReason is asked when Permit has made a pod wait. An empty answer is "waiting for the rest of its gang".
	PermitReason(pod *Pod) string
}

// Ranker orders the scheduler's queue, in place of the pods' priorities.
type Ranker interface {
	// Rank is asked whenever a pod joins the queue. The least rank goes first, and equals go in the order of their arrival.
	Rank(pod PodInfo) int64
}

// GroupID tells one Permit plugin's groups apart.
type GroupID uint64

// Tracker follows the pods in the scheduler's cache, for a plugin that keeps counts of its own.
type Tracker interface {
	// Track is called with a delta of 1 when a pod is counted on a node, and -1 when it no longer is.
	Track(pod *Pod, node cluster.NodeID, delta int)
}

// Filter rules nodes out.
type Filter interface {
	// Reasons lists why the filter may reject a node, 32 at most.
	Reasons() []Reason
	// Filter sets verdicts[i], which arrives as Fits, for each nodes[i] that it rejects.
	Filter(pod *Pod, nodes []cluster.NodeID, verdicts []Verdict)
}

// Scorer ranks the nodes that pass every filter.
type Scorer interface {
	// Score sets scores[i] for each nodes[i], usually from 0 to MaxScore. There is
	// at least one node, and the scores arrive as 0.
	Score(pod *Pod, nodes []cluster.NodeID, scores []int64)
}

// DevicePicker is optional for a Scorer. The heaviest scorer that has it chooses the
// device of a pod that shares a GPU, which is otherwise the fullest one that fits.
type DevicePicker interface {
	// PickDevice returns the index in View.FreeGPUs(node) of a device that fits. There is at least one.
	PickDevice(pod *Pod, node cluster.NodeID) int
}

// MaxScore is the top of the usual range of scores.
const MaxScore = 100

// Verdict is a filter's answer on one node: a set of its Reasons.
type Verdict uint32

// Fits is the verdict on a node that a filter has nothing against.
const Fits Verdict = 0

// MaxReasons is the number of reasons that a Verdict can hold.
const MaxReasons = 32

// Because returns the verdict that gives a filter's i-th reason. Join several with |.
func Because(i int) Verdict { return 1 << i }

// Reason is one ground for rejecting a node.
type Reason struct {
	// Text goes after a count of nodes, as in "3 Insufficient cpu".
	Text string
	Kind Kind
	// Wakes lists the events that could lift the rejection. Zero means any.
	// Preemption is tried only where that includes PodRemoved.
	Wakes Events
}

// Kind decides the cause that an unschedulable pod's wait is charged to.
type Kind uint8

// The kinds of rejection.
const (
	Constraint Kind = iota
	NodeCapacity
	DiskCapacity
	// VolumeReach is a node from which the pod cannot use one of its claims.
	VolumeReach
)

// Events is a set of the changes that send an unschedulable pod back to the queue.
type Events uint8

// The events. A node that joins wakes every pod.
const (
	PodPlaced Events = 1 << iota
	PodRemoved
	NodeChanged
	StorageChanged
	NodeJoined
)

// Inputs says what a plugin's answers for a class of pods depend on.
type Inputs uint8

const (
	// Anything is assumed of a plugin that does not say: it is asked at every decision.
	Anything Inputs = iota
	// OneNode promises that the answer on a node depends only on the pod's class and
	// that node's state, so it is cached until the node changes.
	OneNode
	// Nothing promises that the plugin passes, or scores alike, every node for this
	// class, so it is not asked.
	Nothing
)

// FilterInputs is optional for a Filter, and makes it faster.
type FilterInputs interface {
	FilterInputs(*Pod) Inputs
}

// ScoreInputs is optional for a Scorer, and makes it faster.
type ScoreInputs interface {
	ScoreInputs(*Pod) Inputs
}
