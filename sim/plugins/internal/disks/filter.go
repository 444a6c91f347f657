package disks

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

const (
	wrongNode = iota
	clash
	noRoom
	noCacheRoom
	// Reasons is the number of a Filter's reasons.
	Reasons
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
	// EachAlone checks each claim as if the pod had no other.
	EachAlone bool

	demand, alone Demand
	left          []int64
}

// Reasons implements plugins.Filter.
func (f *Filter) Reasons() []plugins.Reason {
	return []plugins.Reason{
		wrongNode:   {Text: f.Texts.WrongNode, Wakes: plugins.NodeJoined},
		clash:       {Text: f.Texts.Clash, Wakes: plugins.NodeJoined},
		noRoom:      {Text: f.Texts.NoRoom, Kind: plugins.DiskCapacity, Wakes: plugins.StorageChanged},
		noCacheRoom: {Text: f.Texts.NoCacheRoom, Kind: plugins.DiskCapacity, Wakes: plugins.StorageChanged},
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
	for i, node := range nodes {
		switch {
		case len(pod.Pins) > 1:
			verdicts[i] = plugins.Because(clash)
		case len(pod.Pins) == 1 && pod.Pins[0] != node:
			verdicts[i] = plugins.Because(wrongNode)
		case f.EachAlone:
			for v := 0; v < len(pod.Volumes) && verdicts[i] == plugins.Fits; v++ {
				f.alone.set(pod.Volumes[v : v+1])
				verdicts[i] = f.check(&f.alone, node)
			}
		default:
			verdicts[i] = f.check(f.demand.For(pod.Class), node)
		}
	}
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
