// Package disks is what the storage plugins share: adding up a pod's claims, and
// checking them against a node's free space in whole GiB.
package disks

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
)

// Demand is a pod's claims, sorted for checking.
type Demand struct {
	class *cluster.Class
	// Groups has the named groups that are asked for data or cache, in name order.
	Groups []GroupDemand
	// Single has the claims that must each find a disk, largest first: those of a raw group, or of none.
	Single []cluster.VolumeRequest
}

// GroupDemand is the bytes that a pod asks of one group.
type GroupDemand struct {
	Group       cluster.Group
	Data, Cache int64
	Raw         bool
}

// For returns the demand of a class. It is valid until the next call.
func (d *Demand) For(class *cluster.Class) *Demand {
	if d.class != class {
		d.class = class
		d.set(class.Volumes)
	}
	return d
}

func (d *Demand) set(requests []cluster.VolumeRequest) {
	d.Groups, d.Single = d.Groups[:0], d.Single[:0]
	for _, r := range requests {
		if r.Group == cluster.NoGroup || r.Raw {
			d.Single = append(d.Single, r)
		}
		if r.Group != cluster.NoGroup {
			g := d.group(r.Group)
			g.Data += r.Bytes
			g.Raw = r.Raw
		}
		if r.CacheGroup != cluster.NoGroup {
			d.group(r.CacheGroup).Cache += r.CacheBytes()
		}
	}
	slices.SortStableFunc(d.Single, func(a, b cluster.VolumeRequest) int { return cmp.Compare(b.Bytes, a.Bytes) })
}

func (d *Demand) group(group cluster.Group) *GroupDemand {
	i, found := slices.BinarySearchFunc(d.Groups, group, func(g GroupDemand, group cluster.Group) int {
		return int(g.Group - group)
	})
	if !found {
		d.Groups = slices.Insert(d.Groups, i, GroupDemand{Group: group})
	}
	return &d.Groups[i]
}

// Room is one group of a node, or all of them, in whole GiB.
type Room struct{ Asked, Free, Capacity int64 }

// RoomIn adds up a node's disks of a group, for a request of so many bytes.
func RoomIn(view *cluster.View, node cluster.NodeID, group cluster.Group, bytes int64) Room {
	room := Room{Asked: cluster.CeilGiB(bytes)}
	free := view.FreeDisk(node)
	for i, disk := range view.Disks(node) {
		if group == cluster.NoGroup || disk.Group == group {
			room.Free += max(0, free[i]) / cluster.GiB
			room.Capacity += disk.Capacity / cluster.GiB
		}
	}
	return room
}

// Rooms appends the Room of each group that the demand asks for data. Claims with
// no group count as one more, made of all the node's disks.
func (d *Demand) Rooms(rooms []Room, view *cluster.View, node cluster.NodeID) []Room {
	anywhere := int64(0)
	for _, r := range d.Single {
		if r.Group == cluster.NoGroup {
			anywhere += r.Bytes
		}
	}
	if anywhere > 0 {
		rooms = append(rooms, RoomIn(view, node, cluster.NoGroup, anywhere))
	}
	for _, g := range d.Groups {
		if g.Data > 0 {
			rooms = append(rooms, RoomIn(view, node, g.Group, g.Data))
		}
	}
	return rooms
}
