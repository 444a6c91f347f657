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
	// Suspended is for a CronJob.
	Suspended bool
	At        engine.Time
}

// WatchSets calls handle for each change to a set.
func (s *Server) WatchSets(name string, handle func(SetEvent)) {
	s.store.sets.watch(name, anyTopic, nil, handle)
}

// CreateSet creates a set.
func (s *Store) CreateSet(id cluster.SetID, replicas int) {
	s.setObjects[id] = SetEvent{Set: id}
	s.UpdateSet(id, func(set *SetEvent) { set.Replicas = replicas })
}

// CreateCronJob creates the set that stands for a CronJob.
func (s *Store) CreateCronJob(id cluster.SetID, suspended bool) {
	s.setObjects[id] = SetEvent{Set: id}
	s.UpdateSet(id, func(set *SetEvent) { set.Suspended = suspended })
}

// FollowSets shows each write to a set to follow as it happens. It is for measuring, and never for deciding.
func (s *Server) FollowSets(follow func(SetEvent)) {
	s.store.setFollowers = append(s.store.setFollowers, follow)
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
	s.cluster.SetReplicas(id, set.Replicas)
	set.At = s.engine.Now()
	s.setObjects[id] = set
	for _, follow := range s.setFollowers {
		follow(set)
	}
	s.sets.post(anyTopic, set)
	return true
}
