// Package openlocal is Open-Local's scheduler plugin, which scores by how full the groups would be.
//
// Follows pkg/scheduling-framework in alibaba/open-local.
package openlocal

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/disks"
	"github.com/ksim/ksim/sim/scenario"
)

// Name is the plugin's name.
const Name = "open-local"

// scorer stretches the candidates' scores over 0..100, so each depends on the others.
type scorer struct{ raw disks.Scorer }

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	rate := func(rooms []disks.Room) int64 {
		return disks.ScaleMean(rooms, 10, env.Strategy != scenario.Binpack, func(room disks.Room) (part, whole int64) {
			return room.Capacity - room.Free + room.Asked, room.Capacity
		})
	}
	return plugins.Plugin{
		Filter: &disks.Filter{View: env.View, Texts: disks.StockTexts("Insufficient LVM storage")},
		Scorer: &scorer{disks.Scorer{View: env.View, Rate: rate}},
	}, nil
}

func (s *scorer) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	if s.raw.ScoreInputs(pod) == plugins.Nothing {
		return plugins.Nothing
	}
	return plugins.Anything
}

func (s *scorer) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	s.raw.Score(pod, nodes, scores)
	low, high := slices.Min(scores), slices.Max(scores)
	for i, score := range scores {
		scores[i] = (score - low) * plugins.MaxScore / max(1, high-low)
	}
}
