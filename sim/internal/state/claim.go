package state

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// ClaimRef points at a claim.
type ClaimRef = Ref[Claim]

// Claim is a PersistentVolumeClaim, and its volume once it has one.
//
// A claim that an import names is shared: any pod may refer to it. It keeps its slot for the whole run,
// even while it does not exist, since its StatefulSet may create it later, or again.
type Claim struct {
	// Spec is the claim as it was created. The Bytes of VolumeRequest grow with an expansion.
	Spec *cluster.Claim
	cluster.VolumeRequest
	UID      cluster.UID
	Template *cluster.Template
	// The claim is the Index-th of the pod named PodName. Pod is that name's latest holder.
	PodName Name
	Index   int
	Pod     PodRef
	// Draws keys the claim's random draws.
	Draws engine.Key

	Phase record.ClaimPhase
	// Unmatched is set once the volume controller has found no static volume for the claim.
	Unmatched bool
	// Doomed is set for a shared claim that goes with its last user. users counts the pods that have nodes.
	Doomed bool
	users  int32
	// Node is the one that was selected for the claim, or that holds its volume.
	Node cluster.NodeID
	// Volume is the claim's room on that node's disks, from when making begins. Until Phase is Bound, it is in flight.
	Volume cluster.Volume
	// Persistent stands in its place for a volume that is static, or is not on the disks.
	Persistent *cluster.PersistentVolume
	Failures   int

	Requested, Bound, Deleted engine.Time
}

// Exists is false only for a shared claim that has yet to be created, or has been deleted.
func (c *Claim) Exists() bool { return c.Spec != nil }

// IsShared reports whether a claim that exists has a name of its own.
func (c *Claim) IsShared() bool { return c.Spec.Key != "" }

// IsInUse reports whether a pod with a node uses a shared claim.
func (c *Claim) IsInUse() bool { return c.users > 0 }

// Attaches reports whether the claim has a volume that must be attached to its pod's node.
func (c *Claim) Attaches() bool {
	if c.Persistent != nil {
		return c.Phase == record.ClaimBound && c.Persistent.Attaches
	}
	return c.Phase == record.ClaimBound && c.StorageClass.Attaches
}

// HasVolume reports whether the claim has a volume, made or not.
func (c *Claim) HasVolume() bool { return c.Persistent != nil || c.Volume.Data.Bytes > 0 }

// UsedBy notes the latest pod to use the claim.
func (c *Claim) UsedBy(pod PodRef, name Name) { c.Pod, c.PodName = pod, name }

// Vacate leaves the slot of a shared claim empty.
func (c *Claim) Vacate() { *c = Claim{Node: cluster.NoNode, users: c.users} }

// InitClaim fills a slot with a pod's index-th claim, which has no node yet.
func (c *Cluster) InitClaim(claim *Claim, pod *PodSpec, index int, now engine.Time) {
	c.lastClaim++
	spec := &pod.Class.Claims[index]
	*claim = Claim{
		Spec: spec, VolumeRequest: spec.VolumeRequest, UID: c.lastClaim, Template: pod.Class.Template,
		PodName: pod.Name, Index: index, Draws: pod.Draws.Name("claim").Index(index), users: claim.users,
		Node: cluster.NoNode, Requested: now, Bound: engine.Never, Deleted: engine.Never,
	}
}

// RestoreClaim stores an imported claim. One that is bound has its volume, room or not.
func (c *Cluster) RestoreClaim(restored Claim) (ClaimRef, *Claim) {
	ref, claim := c.Claims.Add()
	c.lastClaim++
	*claim = restored
	claim.UID = c.lastClaim
	claim.Bound = engine.Never
	claim.Deleted = engine.Never
	if claim.Phase != record.ClaimBound {
		return ref, claim
	}
	claim.Bound = 0
	if claim.Persistent != nil {
		c.TakeVolume(claim, claim.Persistent)
	} else {
		c.state.AddVolume(claim.Node, claim.Volume)
		c.changed(claim.Node)
	}
	return ref, claim
}

// countUser follows a pod that gets its node, or with a delta of -1 goes from it.
func (c *Cluster) countUser(pod *Pod, delta int32) {
	for _, ref := range pod.Borrowed {
		c.Claims.Get(ref).users += delta
	}
}

// LiesOn reports whether the claim's volume is, or was, on a node's own disks.
func (c *Claim) LiesOn(node cluster.NodeID) bool {
	if c.Persistent != nil {
		return c.Persistent.Node == node
	}
	return c.Node == node
}
