package apiserver

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
)

// NodeEvent tells that some nodes have gained or lost a status.
type NodeEvent struct {
	Nodes  []cluster.NodeID
	Status cluster.NodeStatus
	On     bool
}

// Apply returns a node's status after the event.
func (ev NodeEvent) Apply(status cluster.NodeStatus) cluster.NodeStatus {
	if ev.On {
		return status | ev.Status
	}
	return status &^ ev.Status
}

// WatchNodes calls handle for each change to the nodes.
func (s *Server) WatchNodes(name string, handle func(NodeEvent)) {
	s.store.nodes.watch(name, anyTopic, nil, handle)
}

// UpdateNodes writes a change to the nodes.
func (s *Store) UpdateNodes(ev NodeEvent) {
	for _, node := range ev.Nodes {
		s.cluster.SetStatus(node, ev.Apply(s.cluster.Status(node)))
	}
	s.nodes.post(anyTopic, ev)
}

// WriteOff gives up on nodes that have failed for good, as a cloud provider does.
// From now on, deleting a pod of theirs does not wait for its kubelet.
func (s *Store) WriteOff(nodes []cluster.NodeID) {
	for _, node := range nodes {
		s.writtenOff[node] = true
	}
	for _, ref := range s.cluster.Pods.Select(func(pod *state.Pod) bool { return pod.Deleting && s.writtenOff[pod.Node] }) {
		_ = s.RemovePod(ref) // it can only fail by being gone already
	}
}

// Withdraw tells the watchers that a node has gone, if it was written off. Its capacity still counts in the metrics.
func (s *Store) Withdraw(node cluster.NodeID) {
	if s.writtenOff[node] {
		s.nodes.post(anyTopic, NodeEvent{Nodes: []cluster.NodeID{node}, Status: cluster.Absent, On: true})
	}
}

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
