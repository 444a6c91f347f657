package cluster

// GiB is the unit in which volumes are made.
const GiB = 1 << 30

// CeilGiB returns a size in whole GiB, rounded up.
func CeilGiB(bytes int64) int64 { return (bytes + GiB - 1) / GiB }

// Group numbers a cluster's disk groups, in the order of their names.
type Group int16

// NoGroup stands for any group in a StorageClass's Group, and for none in its CacheGroup.
const NoGroup Group = -1

// Disk is a stretch of space that a volume must fit in. A node has one for each
// ordinary group, and one for each disk of a raw group.
type Disk struct {
	Group    Group
	Capacity int64
}

// StorageClass is a kind of volume. Its groups matter only if it is OnDisks.
type StorageClass struct {
	Name              string
	Group, CacheGroup Group
	CachePercent      int64
	// Raw is set if Group is made of separate disks, and Exclusive if a volume takes a whole one.
	Raw, Exclusive bool
	Immediate      bool
	Retain         bool

	Scope Scope
	// Unlimited is set for a class of NodeScope whose room is not known.
	Unlimited bool
	// Provisioner is the name of its CSI driver. Attaches is as in PersistentVolume.
	Provisioner string
	Attaches    bool
	// Static is set if nothing makes volumes of the class, and Missing if that is because it does not exist.
	Static, Missing bool
	// Allowed is where its volumes may be made.
	Allowed *Topology
	// Pool is nil if the class has no static volume to give.
	Pool *VolumePool
}

// OnDisks reports whether the class's new volumes take room on the nodes' Disks.
func (c *StorageClass) OnDisks() bool { return c.Scope == NodeScope && !c.Unlimited }

// VolumeRequest is what a claim asks for.
type VolumeRequest struct {
	*StorageClass
	Bytes int64
}

// CacheBytes returns the space that the request asks of its cache group.
func (r VolumeRequest) CacheBytes() int64 { return r.Bytes * r.CachePercent / 100 }

// Extent is space on one of a node's disks. The zero Extent is none.
type Extent struct {
	// Disk indexes Node.Disks.
	Disk  int
	Bytes int64
}

// Volume is where a claim's data and cache lie.
type Volume struct{ Data, Cache Extent }

// Disks returns a node's Disks, from a dense copy that is quicker to reach. Do not change it.
func (v *View) Disks(node NodeID) []Disk { return v.disks[v.diskStart[node]:v.diskStart[node+1]] }

// FreeDisk returns the free bytes of each of a node's Disks. Do not change it.
func (v *View) FreeDisk(node NodeID) []int64 {
	return v.diskFree[v.diskStart[node]:v.diskStart[node+1]]
}

// PlaceVolume says where a node would make a volume: on the smallest raw disk
// that fits, or else in the fitting group with most free. If there is no room it
// returns false, with the nearest miss.
func (v *View) PlaceVolume(node NodeID, request VolumeRequest) (Volume, bool) {
	var volume Volume
	var fits, cacheFits bool
	volume.Data, fits = v.placeExtent(node, request.StorageClass, request.Group, request.Bytes)
	if request.CacheGroup == NoGroup {
		return volume, fits
	}
	volume.Cache, cacheFits = v.placeExtent(node, &StorageClass{}, request.CacheGroup, request.CacheBytes())
	if volume.Cache.Disk == volume.Data.Disk && fits && cacheFits {
		cacheFits = volume.Data.Bytes+volume.Cache.Bytes <= v.FreeDisk(node)[volume.Data.Disk]
	}
	return volume, fits && cacheFits
}

// placeExtent is PlaceVolume for the data or the cache alone.
func (v *View) placeExtent(node NodeID, class *StorageClass, group Group, bytes int64) (best Extent, fits bool) {
	size := CeilGiB(bytes) * GiB
	free := v.FreeDisk(node)
	for i, disk := range v.Disks(node) {
		if group != NoGroup && disk.Group != group {
			continue
		}
		room := size <= free[i] && (!class.Exclusive || free[i] == disk.Capacity)
		better := free[i] > free[best.Disk]
		if class.Raw && room {
			better = free[i] < free[best.Disk]
		}
		if room != fits {
			better = room // a disk with room beats any without
		}
		if best.Bytes == 0 || better {
			best = Extent{i, size}
			fits = room
			if class.Exclusive {
				best.Bytes = disk.Capacity
			}
		}
	}
	return best, fits
}

// AddFreeDisk changes the free space of one of a node's disks.
func (s *State) AddFreeDisk(node NodeID, disk int, bytes int64) { s.FreeDisk(node)[disk] += bytes }

// AddVolume counts a volume on a node.
func (s *State) AddVolume(node NodeID, volume Volume) { s.countVolume(node, volume, 1) }

// RemoveVolume undoes AddVolume.
func (s *State) RemoveVolume(node NodeID, volume Volume) { s.countVolume(node, volume, -1) }

func (s *State) countVolume(node NodeID, volume Volume, sign int64) {
	for _, extent := range []Extent{volume.Data, volume.Cache} {
		if extent.Bytes != 0 {
			s.AddFreeDisk(node, extent.Disk, -sign*extent.Bytes)
		}
	}
}
