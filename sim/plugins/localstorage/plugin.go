// Package localstorage is Carina's scheduler plugin, as of 2021 or of 2025. Its
// scores run from 0 to 10 and are not normalised, so at weight 1 they do little
// more than break ties.
//
// Follows scheduler/schedulerplugin/localstorage/storage-plugins.go in carina-io/carina, as of those years.
package localstorage

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/disks"
	"github.com/ksim/ksim/sim/scenario"
)

// Name is the plugin's name.
const Name = "local-storage"

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	isRecent := env.Scenario.Storage.Plugin == scenario.Carina2025
	plugin := plugins.Plugin{Filter: &disks.Filter{View: env.View, NeedsGroup: isRecent, Texts: disks.Texts{
		WrongNode:   "pv node mismatch",
		Clash:       "pvc node clash",
		NoRoom:      "node storage resource insufficient",
		NoCacheRoom: "node cache storage resource insufficient",
	}}}
	pack := env.Strategy == scenario.Binpack
	if isRecent {
		plugin.Scorer = &disks.Scorer{View: env.View, Rate: func(rooms []disks.Room) int64 {
			return disks.ScaleMean(rooms, 10, !pack, disks.AskedOfFree)
		}}
	} else {
		plugin.Scorer = &scorer2021{disks.Scorer{View: env.View, Rate: func(rooms []disks.Room) int64 {
			// With several groups, the original keeps whichever a map yields last. This takes the last by name.
			return rate2021(rooms[len(rooms)-1], pack)
		}}}
	}
	return plugin, nil
}

func rate2021(room disks.Room, pack bool) int64 {
	spread := min(5, max(1, room.Free/room.Asked/2))
	if pack {
		return 6 - spread
	}
	return spread
}

// scorer2021 adds the cases in which the 2021 score does not look at the free space.
type scorer2021 struct{ disks.Scorer }

func (s *scorer2021) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	groupless := 0
	for _, r := range pod.Volumes {
		if r.Group == cluster.NoGroup {
			groupless++
		}
	}
	// A claim with no group earns a point if it fits, and on a feasible node they all do.
	flat := int64(groupless)
	clear(scores)
	switch {
	case len(pod.Pins) > 0:
		flat = 10
	case len(pod.Volumes) == 0:
		flat = 5
	case groupless < len(pod.Volumes):
		s.Scorer.Score(pod, nodes, scores)
	}
	for i := range scores {
		scores[i] += flat
	}
}
