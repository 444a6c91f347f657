package disks

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Scorer scores a node by the room in the groups that a pod asks for.
type Scorer struct {
	View *cluster.View
	// Rate is given at least one Room.
	Rate func([]Room) int64

	demand Demand
	rooms  []Room
}

// ScoreInputs implements plugins.ScoreInputs. A pinned pod has no choice to make.
func (*Scorer) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	if len(pod.Volumes) == 0 || len(pod.Pins) > 0 {
		return plugins.Nothing
	}
	return plugins.OneNode
}

// Score implements plugins.Scorer.
func (s *Scorer) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	demand := s.demand.For(pod.Class)
	for i, node := range nodes {
		scores[i] = 0
		s.rooms = demand.Rooms(s.rooms[:0], s.View, node)
		if len(s.rooms) > 0 {
			scores[i] = s.Rate(s.rooms)
		}
	}
}

// ScaleMean returns top × the mean of the rooms' shares, truncated. With invert, it uses 1 − that mean.
func ScaleMean(rooms []Room, top float64, invert bool, share func(Room) (part, whole int64)) int64 {
	mean := 0.0
	for _, room := range rooms {
		part, whole := share(room)
		mean += min(1, float64(part)/float64(max(1, whole))) / float64(len(rooms))
	}
	if invert {
		mean = 1 - mean
	}
	// The nudge keeps a share such as 0.9 from truncating to 8.
	return int64(float64(top*mean) + 1e-9)
}

// AskedOfFree is the share of the free space that a pod asks for.
func AskedOfFree(room Room) (part, whole int64) { return room.Asked, room.Free }
