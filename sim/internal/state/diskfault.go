package state

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/record"
)

// DiskID names one disk of one node.
type DiskID struct {
	Node cluster.NodeID
	Disk int
}

// DiskCapacity returns what one of a node's disks can hold now.
func (c *Cluster) DiskCapacity(node cluster.NodeID, disk int) int64 {
	if c.Status(node)&cluster.Absent != 0 || len(c.failures) > 0 && c.failures[DiskID{node, disk}] > 0 {
		return 0
	}
	return c.Disks(node)[disk].Capacity
}

// FailDisks loses everything on the disks. It returns the claims whose volumes were made there.
func (c *Cluster) FailDisks(disks []DiskID) (lost []ClaimRef) {
	for _, id := range disks {
		c.failures[id]++
	}
	for ref, claim := range c.Claims.All() {
		onFailed := func(e cluster.Extent) bool { return e.Bytes > 0 && c.failures[DiskID{claim.Node, e.Disk}] > 0 }
		if !onFailed(claim.Volume.Data) && !onFailed(claim.Volume.Cache) {
			continue
		}
		if claim.Phase == record.ClaimBound {
			claim.Phase = record.ClaimLost
			lost = append(lost, ref)
		}
		c.DropVolume(claim)
		claim.Volume.Data.Bytes = 0
		claim.Volume.Cache.Bytes = 0
	}
	c.emptyDisks(disks)
	return lost
}

// ReplaceDisks undoes FailDisks, with empty disks.
func (c *Cluster) ReplaceDisks(disks []DiskID) {
	for _, id := range disks {
		c.failures[id]--
		if c.failures[id] == 0 {
			delete(c.failures, id)
		}
	}
	c.emptyDisks(disks)
}

// renewDisks gives a new machine empty disks, whatever became of those of the last one in its slot.
func (c *Cluster) renewDisks(node cluster.NodeID) {
	if c.Life(node) == 1 {
		return
	}
	var disks []DiskID
	for i := range c.Disks(node) {
		disks = append(disks, DiskID{node, i})
		delete(c.failures, DiskID{node, i})
	}
	c.emptyDisks(disks)
}

func (c *Cluster) emptyDisks(disks []DiskID) {
	for _, id := range disks {
		free := c.DiskCapacity(id.Node, id.Disk)
		c.state.FreeDisk(id.Node)[id.Disk] = free
		c.retained.FreeDisk(id.Node)[id.Disk] = free
	}
	for _, id := range disks {
		c.changed(id.Node)
	}
}

// ExpandVolume grows a bound claim where it lies, if its node works and has room. A static class has no driver to do that.
func (c *Cluster) ExpandVolume(claim *Claim, bytes int64) bool {
	if claim.Persistent != nil {
		if !claim.Static {
			claim.Bytes = bytes
		}
		return !claim.Static
	}
	grown := claim.Volume
	grown.Data.Bytes = max(grown.Data.Bytes, cluster.CeilGiB(bytes)*cluster.GiB)
	if c.Status(claim.Node)&cluster.Down != 0 ||
		grown.Data.Bytes-claim.Volume.Data.Bytes > c.FreeDisk(claim.Node)[grown.Data.Disk] {
		return false
	}
	c.state.RemoveVolume(claim.Node, claim.Volume)
	c.state.AddVolume(claim.Node, grown)
	claim.Bytes, claim.Volume = bytes, grown
	c.changed(claim.Node)
	return true
}
