package disks

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

const (
	wrongNode = iota
	clash
	noRoom
	noCacheRoom
	noGroup
)

// Texts is a plugin's wording for each way to fail.
type Texts struct{ WrongNode, Clash, NoRoom, NoCacheRoom string }

// StockTexts is the wording of stock Kubernetes, with the given text for a lack of room.
func StockTexts(noRoom string) Texts {
	const affinity = "node(s) didn't match PersistentVolume's node affinity"
	return Texts{WrongNode: affinity, Clash: affinity, NoRoom: noRoom, NoCacheRoom: noRoom}
}

// Filter holds a pod to the node of its volumes, and to nodes with room for the rest.
type Filter struct {
	View  *cluster.View
	Texts Texts
	// NeedsGroup refuses a claim whose class names no group.
	NeedsGroup bool

	demand, alone Demand
	left          []int64
}

// Reasons implements plugins.Filter.
func (f *Filter) Reasons() []plugins.Reason {
	return []plugins.Reason{
		wrongNode:   {Text: f.Texts.WrongNode, Kind: plugins.VolumeReach, Wakes: plugins.NodeJoined},
		clash:       {Text: f.Texts.Clash, Kind: plugins.VolumeReach, Wakes: plugins.NodeJoined},
		noRoom:      {Text: f.Texts.NoRoom, Kind: plugins.DiskCapacity, Wakes: plugins.StorageChanged},
		noCacheRoom: {Text: f.Texts.NoCacheRoom, Kind: plugins.DiskCapacity, Wakes: plugins.StorageChanged},
		noGroup:     {Text: "storage class names no disk group", Kind: plugins.VolumeReach, Wakes: plugins.NodeJoined},
	}
}

// FilterInputs implements plugins.FilterInputs.
func (*Filter) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if len(pod.Volumes) == 0 && len(pod.Pins) == 0 {
		return plugins.Nothing
	}
	return plugins.OneNode
}

// Filter implements plugins.Filter.
func (f *Filter) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	refused := f.NeedsGroup && slices.ContainsFunc(pod.Volumes, func(r cluster.VolumeRequest) bool { return r.Group == cluster.NoGroup })
	for i, node := range nodes {
		switch {
		case len(pod.Pins) > 1:
			verdicts[i] = plugins.Because(clash)
		case len(pod.Pins) == 1 && pod.Pins[0] != node:
			verdicts[i] = plugins.Because(wrongNode)
		case refused:
			verdicts[i] = plugins.Because(noGroup)
		default:
			verdicts[i] = f.check(f.demand.For(pod.Class), node)
		}
	}
}

// FitsAlone reports whether a node has room for a claim, if its pod had no other.
func (f *Filter) FitsAlone(request cluster.VolumeRequest, node cluster.NodeID) bool {
	f.alone.set([]cluster.VolumeRequest{request})
	return f.check(&f.alone, node) == plugins.Fits
}

func (f *Filter) check(d *Demand, node cluster.NodeID) plugins.Verdict {
	if len(d.Single) > 0 && !f.singlesFit(d.Single, node) {
		return plugins.Because(noRoom)
	}
	verdict := plugins.Fits
	for _, g := range d.Groups {
		room := RoomIn(f.View, node, g.Group, g.Data)
		if g.Raw || room.Asked+cluster.CeilGiB(g.Cache) <= room.Free {
			continue
		}
		if g.Data > 0 {
			return plugins.Because(noRoom)
		}
		verdict = plugins.Because(noCacheRoom)
	}
	return verdict
}

// singlesFit gives each claim the smallest disk that still fits it. It starts
// from the full free space, whatever the pod asks of named groups.
func (f *Filter) singlesFit(requests []cluster.VolumeRequest, node cluster.NodeID) bool {
	disks := f.View.Disks(node)
	f.left = append(f.left[:0], f.View.FreeDisk(node)...)
	for _, r := range requests {
		size := cluster.CeilGiB(r.Bytes) * cluster.GiB
		best := -1
		for i, disk := range disks {
			inGroup := r.Group == cluster.NoGroup || r.Group == disk.Group
			usable := inGroup && (!r.Exclusive || f.left[i] == disk.Capacity)
			if usable && size <= f.left[i] && (best < 0 || f.left[i] < f.left[best]) {
				best = i
			}
		}
		if best < 0 {
			return false
		}
		f.left[best] -= size
		if r.Exclusive {
			f.left[best] = 0
		}
	}
	return true
}
