package state

import (
	"strconv"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// PodRef points at a pod.
type PodRef = Ref[Pod]

// Name is an object's name in parts, which are joined only for output.
type Name struct {
	Base string
	// Index follows Base after a dash, unless it is NoIndex.
	Index int
	// Retry counts the pods that this one replaces, and shows as "-r1" and so on.
	Retry int
}

// NoIndex marks a Name that is all Base.
const NoIndex = -1

func (n Name) String() string {
	switch {
	case n.Index == NoIndex:
		return n.Base
	case n.Retry > 0:
		return n.Base + "-" + strconv.Itoa(n.Index) + "-r" + strconv.Itoa(n.Retry)
	}
	return n.Base + "-" + strconv.Itoa(n.Index)
}

// RunsForever is the duration of a pod that never exits.
const RunsForever time.Duration = -1

// ReasonError is the Reason of a pod whose container exited with an error.
const ReasonError = "Error"

// PodSpec is what never changes about a pod.
type PodSpec struct {
	Name  Name
	Class *cluster.Class
	// Duration counts from the container's start.
	Duration time.Duration
	// Draws keys the pod's remaining random draws, such as its start-up times.
	Draws engine.Key
	// The pod belongs to a Job or to a Set, or with both zero to nobody.
	Job JobRef
	Set cluster.SetID
	// Revision is that of its set's template.
	Revision int32
	Life     *Life
	// Gang is nil for a pod that starts alone.
	Gang *cluster.Gang
	// Borrowed has shared claims, for the first of the class's Claims.
	Borrowed []ClaimRef
	// Age is how long an imported pod had run before time 0.
	Age time.Duration
	// A Daemon may only go to its Home.
	Home   cluster.NodeID
	Daemon bool
	// Static is set for a pod that its kubelet runs from a file.
	Static bool
	// Fails is set if the container exits with an error.
	Fails bool
}

// Pod is the one stored copy of a pod. It has a slot from the moment that it is
// wanted, but exists for the actors only once it is created.
type Pod struct {
	PodSpec
	UID     cluster.UID
	Node    cluster.NodeID
	Phase   record.Phase
	Devices cluster.Devices
	// Claims has one claim for each of the class's. Those that are not Borrowed go with the pod if it OwnsClaims.
	Claims     []ClaimRef
	OwnsClaims bool
	// Admitted is set while the pod counts in the node's true state.
	Admitted bool
	// Deleting is set while the pod waits for its kubelet to stop it, and Halted while its node is down.
	Deleting, Halted bool
	// Ready is the condition as the API server has it.
	Ready   bool
	counted budgetCount
	// isWorking is set from Cluster.StartWork until Cluster.StopWork.
	isWorking bool
	// Unseen counts, for a deleted pod, the watchers that have yet to hear of it. Its slot is free after the last.
	Unseen int8
	// Restored is set for an imported pod that had its node, or had finished, before time 0.
	Restored bool
	// Reason says why the pod failed, or was deleted before its end.
	Reason string

	Submitted, Created, Bound, Running, FirstReady, Finished, Deleted engine.Time
}

// Exists reports whether the pod has been created and not yet deleted.
func (p *Pod) Exists() bool { return p.Created != engine.Never && p.Deleted == engine.Never }
