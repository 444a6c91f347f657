package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/volumematch"
)

// renewal keeps the plugins true when a slot gets a new shape. A plugin may work out anything from the nodes
// when it is made, and is promised that they never change. So it is replaced, and is not told.
type renewal struct {
	newProfiles func() ([]profile.Profile, error)
	// reshaped lists the slots whose shapes are newer than the plugins.
	reshaped []cluster.NodeID
}

// RenewPluginsWith says how to make new instances of the scheduler's plugins.
func (s *Scheduler) RenewPluginsWith(newProfiles func() ([]profile.Profile, error)) {
	s.renewal.newProfiles = newProfiles
	s.Columns.Nodes.FollowShapes(s.cache.State)
	s.Columns.Nodes.FollowShapes(s.claims.reported)
	s.Columns.Nodes.OnReshape(func(node cluster.NodeID) { s.renewal.reshaped = append(s.renewal.reshaped, node) })
}

// renewPlugins comes before a node joins. One renewal then serves all the launches that were made while it booted.
func (s *Scheduler) renewPlugins(joining []cluster.NodeID) {
	if !slices.ContainsFunc(s.renewal.reshaped, func(node cluster.NodeID) bool { return slices.Contains(joining, node) }) {
		return
	}
	s.renewal.reshaped = nil
	profiles, err := s.renewal.newProfiles()
	if err != nil {
		s.Engine.Fail(err)
		return
	}
	s.claims.matcher = volumematch.New(&s.cache.View)
	s.permits.plugins = profiles[0].Permits
	s.queue.ranker = profiles[0].Ranker
	if s.rescheduler != nil {
		s.rescheduler.plugin = profiles[0].Rescheduler
	}
	s.cache.ReplacePlugins(profiles, func(yield func(*decide.PodInfo) bool) {
		for _, p := range s.pods.All() {
			if p.Node != cluster.NoNode && !yield(&p.PodInfo) {
				return
			}
		}
	})
}
