package state

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// ClaimRef points at a claim.
type ClaimRef = Ref[Claim]

// Claim is a request for a local volume, and the volume once it is made.
type Claim struct {
	cluster.VolumeRequest
	UID      cluster.UID
	Template *cluster.Template
	// The claim is the Index-th of the pod named PodName. Pod is that name's latest holder.
	PodName Name
	Index   int
	Pod     PodRef
	// Title is the name of an imported claim.
	Title string
	// Draws keys the claim's random draws.
	Draws engine.Key

	Phase record.ClaimPhase
	Node  cluster.NodeID
	// Volume is set from when making begins. Until Phase is Bound, it is in flight.
	Volume   cluster.Volume
	Failures int

	Requested, Bound, Deleted engine.Time
}

// NewClaim stores a claim, which has no node yet.
func (c *Cluster) NewClaim(pod *PodSpec, index int, now engine.Time) (ClaimRef, *Claim) {
	ref, claim := c.Claims.Add()
	c.lastClaim++
	*claim = Claim{
		VolumeRequest: pod.Class.Volumes[index], UID: c.lastClaim, Template: pod.Class.Template,
		PodName: pod.Name, Index: index, Draws: pod.Draws.Name("claim").Index(index),
		Node: cluster.NoNode, Requested: now, Bound: engine.Never, Deleted: engine.Never,
	}
	return ref, claim
}

// RestoreClaim stores an imported claim. One with a node is bound to its Volume, room or not.
func (c *Cluster) RestoreClaim(restored Claim) (ClaimRef, *Claim) {
	ref, claim := c.Claims.Add()
	c.lastClaim++
	*claim = restored
	claim.UID = c.lastClaim
	claim.Bound = engine.Never
	claim.Deleted = engine.Never
	if claim.Node != cluster.NoNode {
		claim.Phase = record.ClaimBound
		claim.Bound = 0
		c.state.AddVolume(claim.Node, claim.Volume)
		c.changed(claim.Node)
	}
	return ref, claim
}

// UsedBy notes the latest pod to use the claim.
func (c *Claim) UsedBy(pod PodRef, name Name) { c.Pod, c.PodName = pod, name }

// BeginVolume sets space aside on a node for a claim, if there is room.
func (c *Cluster) BeginVolume(claim *Claim, node cluster.NodeID) bool {
	volume, fits := c.PlaceVolume(node, claim.VolumeRequest)
	if fits {
		claim.Node, claim.Volume = node, volume
		c.state.AddVolume(node, volume)
		c.making.AddVolume(node, volume)
		c.changed(node)
	}
	return fits
}

// FinishVolume binds a claim to the volume that was begun for it.
func (c *Cluster) FinishVolume(claim *Claim, now engine.Time) {
	c.making.RemoveVolume(claim.Node, claim.Volume)
	claim.Phase = record.ClaimBound
	claim.Bound = now
}

// DropVolume frees a claim's space, unless its volume is made and its class retains it.
func (c *Cluster) DropVolume(claim *Claim) {
	switch {
	case claim.Volume.Data.Bytes == 0:
		return
	case claim.Phase == record.ClaimPending:
		c.making.RemoveVolume(claim.Node, claim.Volume)
	case claim.Retain && claim.Phase == record.ClaimBound:
		claim.Phase = record.ClaimReleased
		c.retained.AddVolume(claim.Node, claim.Volume)
		return
	}
	c.state.RemoveVolume(claim.Node, claim.Volume)
	c.changed(claim.Node)
}

// ReportDisks returns the free bytes that a node would report for each disk. It
// does not know of the volumes that are still being made.
func (c *Cluster) ReportDisks(node cluster.NodeID) []int64 {
	free := slices.Clone(c.FreeDisk(node))
	for i, disk := range c.Disks(node) {
		free[i] += disk.Capacity - c.making.FreeDisk(node)[i]
	}
	return free
}
