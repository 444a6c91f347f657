package state

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// persistentVolumes is the part of a Cluster that follows the volumes that are not on its disks.
type persistentVolumes struct {
	// made holds the volume of each class and place, so that claims with the same reach look the same to the scheduler.
	made     map[volumePlace]*cluster.PersistentVolume
	attached map[Attachment]bool
	// anyLocal is set once a claim has had a volume that would go with its node.
	anyLocal bool
}

type volumePlace struct {
	class *cluster.StorageClass
	node  cluster.NodeID
	zone  string
}

// Attachment is a claim's volume on a node.
type Attachment struct {
	Claim ClaimRef
	Node  cluster.NodeID
}

// BeginVolume sets space aside on a node's disks for a claim, if there is room.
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

// BeginVolumeNear is BeginVolume for a class that is not on the disks. The volume lies where the node can reach it.
func (c *Cluster) BeginVolumeNear(claim *Claim, node cluster.NodeID) {
	volume := claim.VolumeAt(node, &c.Nodes()[node])
	place := volumePlace{claim.StorageClass, volume.Node, volume.Zone}
	if c.made[place] == nil {
		c.made[place] = volume
	}
	c.TakeVolume(claim, c.made[place])
}

// TakeVolume gives a claim a volume that is not on the disks.
func (c *Cluster) TakeVolume(claim *Claim, volume *cluster.PersistentVolume) {
	claim.Persistent = volume
	c.anyLocal = c.anyLocal || volume.Scope == cluster.NodeScope
	if volume.Name != "" {
		c.state.SetTaken(volume, true)
	}
}

// FinishVolume binds a claim to the volume that was begun or taken for it.
func (c *Cluster) FinishVolume(claim *Claim, now engine.Time) {
	c.making.RemoveVolume(claim.Node, claim.Volume)
	claim.Phase = record.ClaimBound
	claim.Bound = now
}

// DropVolume frees a claim's volume, unless that is made and is to be retained.
func (c *Cluster) DropVolume(claim *Claim) {
	switch {
	case claim.Persistent != nil:
		if claim.Persistent.Reusable {
			c.state.SetTaken(claim.Persistent, false)
		} else if claim.Persistent.Retain && claim.Phase == record.ClaimBound {
			claim.Phase = record.ClaimReleased
		}
		return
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

// loseLocalVolumes marks the volumes that go with a node, so that the next node in its slot does not inherit them.
func (c *Cluster) loseLocalVolumes(node cluster.NodeID) {
	if !c.anyLocal {
		return
	}
	for _, claim := range c.Claims.All() {
		if claim.Phase == record.ClaimBound && claim.Persistent != nil && claim.Persistent.Node == node {
			claim.Phase = record.ClaimLost
		}
	}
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

// IsAttached reports whether a volume is attached to a node.
func (c *Cluster) IsAttached(a Attachment) bool { return c.attached[a] }

// SetAttached attaches a volume, or detaches it.
func (c *Cluster) SetAttached(a Attachment, attached bool) {
	if attached {
		c.attached[a] = true
	} else {
		delete(c.attached, a)
	}
}

// checkStaticVolumes makes sure that no volume serves two claims.
func (c *Cluster) checkStaticVolumes() error {
	served := map[*cluster.PersistentVolume]bool{}
	for _, claim := range c.Claims.All() {
		volume := claim.Persistent
		if volume == nil || volume.Name == "" {
			continue
		}
		if served[volume] || !c.IsTaken(volume) {
			return fmt.Errorf("the volume %s serves two claims, or is on offer while it serves one", volume.Name)
		}
		served[volume] = true
	}
	return nil
}
