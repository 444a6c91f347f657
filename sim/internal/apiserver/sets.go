package apiserver

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
)

// SetEvent is the whole of a Deployment, StatefulSet, DaemonSet or CronJob that can change.
type SetEvent struct {
	Set cluster.SetID
	// Replicas is how many pods are asked for. Revision counts the rollouts.
	Replicas, Revision int
	Deleted            bool
	budgets            []*cluster.Budget
	At                 engine.Time
}

// WatchSets calls handle for each change to a set.
func (s *Server) WatchSets(name string, handle func(SetEvent)) {
	s.store.sets.watch(name, anyTopic, nil, handle)
}

// CreateSet creates a set, which the budgets cover.
func (s *Store) CreateSet(id cluster.SetID, replicas int, budgets []*cluster.Budget) {
	s.setObjects[id] = SetEvent{Set: id, budgets: budgets}
	s.UpdateSet(id, func(set *SetEvent) { set.Replicas = replicas })
}

// HasSet reports whether a set exists.
func (s *Store) HasSet(id cluster.SetID) bool {
	set, created := s.setObjects[id]
	return created && !set.Deleted
}

// UpdateSet edits a set, and reports whether it exists.
func (s *Store) UpdateSet(id cluster.SetID, edit func(*SetEvent)) bool {
	if !s.HasSet(id) {
		return false
	}
	set := s.setObjects[id]
	edit(&set)
	for _, budget := range set.budgets {
		budget.Replicas += set.Replicas - s.setObjects[id].Replicas
	}
	set.At = s.engine.Now()
	s.setObjects[id] = set
	s.sets.post(anyTopic, set)
	return true
}
