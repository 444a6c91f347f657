package workload

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// Set is what never changes about a Deployment, StatefulSet or DaemonSet.
type Set struct {
	ID              cluster.SetID
	Workload        *Workload
	Kind            scenario.Kind
	Namespace, Name string
	// Replicas is how many it asks for at first.
	Replicas int
	Draws    engine.Key

	// Revisions holds every template that it will have had, oldest first. The first OldRevisions are those of
	// imported pods, and are numbered below 0. Its own is 0, and each rollout adds one.
	Revisions    []Revision
	OldRevisions int

	Strategy                 Strategy
	MaxSurge, MaxUnavailable Portion
	MinReady                 time.Duration
	// Paused is for a Deployment, and Partition and Ordered are for a StatefulSet.
	Paused    bool
	Partition int
	Ordered   bool
	// ClaimTemplates counts the claims, first among each pod's, that a StatefulSet makes and that outlive the pod.
	// They go only if DeleteWhenScaled or DeleteWhenDeleted says so.
	ClaimTemplates                      int
	DeleteWhenScaled, DeleteWhenDeleted bool

	// Load and HPA are nil for a set that has none.
	Load Load
	HPA  *HPA

	// Adopted lists the pods that an imported set starts with. It is complete by time 0.
	Adopted []Adopted
}

// Strategy is how a rollout replaces pods.
type Strategy uint8

// The strategies.
const (
	RollingUpdate Strategy = iota
	Recreate
	OnDelete
)

// Revision is one template of a set.
type Revision struct {
	MakePod state.PodMaker
	// ReplicaSet is set if an imported Deployment has one for this revision at time 0.
	ReplicaSet *ReplicaSet

	// A DaemonSet starts a pod on each node that it Covers, unless that has a Barred status.
	// It leaves a pod on each node that it Keeps.
	Covers, Keeps func(cluster.NodeID) bool
	Barred        cluster.NodeStatus
}

// ReplicaSet is an imported one. SizedFor is what its Deployment asked for when it was last sized.
type ReplicaSet struct{ Replicas, SizedFor int }

// Revision returns the revision with a number.
func (s *Set) Revision(number int) *Revision { return &s.Revisions[number+s.OldRevisions] }

// Draw draws the pod of an ordinal, which replaces so many others under a name of its own.
func (s *Set) Draw(revision, ordinal, replaces int) state.PodSpec {
	name := state.Name{Base: s.Name, Index: ordinal, Retry: replaces}
	pod := s.Revision(revision).MakePod(name, s.Draws.Index(ordinal).Index(replaces))
	pod.Set = s.ID
	pod.Revision = int32(revision)
	return pod
}

// Adopted is a pod that a set starts with.
type Adopted struct {
	Pod state.PodRef
	// Ordinal is that of a StatefulSet's pod, or the node that a DaemonSet's is meant for.
	Ordinal            int
	Revision           int
	Node               cluster.NodeID
	Ready, Terminating bool
	Age                time.Duration
	DeletionCost       int32
}

// Portion turns a number of pods, or a percentage of total, into a number.
type Portion func(total int, roundUp bool) int

// PortionOf returns the Portion that a manifest gives. An absent one is 0.
func PortionOf(given *intstr.IntOrString) Portion {
	return func(total int, roundUp bool) int {
		pods, _ := intstr.GetScaledValueFromIntOrPercent(given, total, roundUp)
		return pods
	}
}
