package apiserver

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
)

// NodeEvent tells that some nodes have gained or lost a status.
type NodeEvent struct {
	Nodes  []cluster.NodeID
	Status cluster.NodeStatus
	On     bool
}

// Apply returns a node's status after the event. A node that leaves keeps no other status.
func (ev NodeEvent) Apply(status cluster.NodeStatus) cluster.NodeStatus {
	switch {
	case !ev.On:
		return status &^ ev.Status
	case ev.Status == cluster.Absent:
		return cluster.Absent
	}
	return status | ev.Status
}

// WatchNodes calls handle for each change to the nodes.
func (s *Server) WatchNodes(name string, handle func(NodeEvent)) {
	s.store.nodes.watch(name, anyTopic, nil, handle)
}

// UpdateNodes writes a change to the status of nodes that exist.
func (s *Store) UpdateNodes(ev NodeEvent) {
	ev.Nodes = s.Present(ev.Nodes)
	for _, node := range ev.Nodes {
		s.cluster.SetStatus(node, ev.Apply(s.cluster.Status(node)))
	}
	s.auditNodes(ev.Nodes)
	s.nodes.post(anyTopic, ev)
}

// FollowNodes names a node to follow whenever that is written to. It is for measuring, and never for deciding.
func (s *Server) FollowNodes(follow func(cluster.NodeID)) {
	s.store.nodeFollowers = append(s.store.nodeFollowers, follow)
}

func (s *Store) auditNodes(nodes []cluster.NodeID) {
	for _, follow := range s.nodeFollowers {
		for _, node := range nodes {
			follow(node)
		}
	}
}

// SetNodePhase moves slots on in their life. The watchers hear of those that join or leave the cluster.
func (s *Store) SetNodePhase(nodes []cluster.NodeID, to state.NodePhase) {
	var changed []cluster.NodeID
	for _, node := range nodes {
		was := s.cluster.Status(node) & cluster.Absent
		if to == state.NodeBooting { // A new machine has none of the troubles of the last one in its slot.
			delete(s.Outages, node)
			delete(s.cordons, node)
			delete(s.writtenOff, node)
		}
		s.engine.Fail(s.cluster.SetPhase(node, to))
		if s.cluster.Status(node)&cluster.Absent != was {
			changed = append(changed, node)
		}
	}
	s.auditNodes(nodes)
	if len(changed) > 0 {
		s.nodes.post(anyTopic, NodeEvent{Nodes: changed, Status: cluster.Absent, On: to == state.NodeAbsent})
	}
}

// WriteOff gives up on nodes that have failed for good, as a cloud provider does.
// From now on, deleting a pod of theirs does not wait for its kubelet.
func (s *Store) WriteOff(nodes []cluster.NodeID) {
	for _, node := range nodes {
		s.writtenOff[node] = true
	}
	s.auditNodes(nodes)
	for _, ref := range s.cluster.PodsOn(nodes...) {
		if s.cluster.Pods.Get(ref).Deleting {
			_ = s.RemovePod(ref) // It can only fail by being gone already.
		}
	}
}

// IsWrittenOff reports whether a node has failed for good.
func (s *Store) IsWrittenOff(node cluster.NodeID) bool { return s.writtenOff[node] }

// Withdraw tells the watchers that a node has gone, if it was written off.
func (s *Store) Withdraw(node cluster.NodeID) {
	if s.writtenOff[node] {
		s.nodes.post(anyTopic, NodeEvent{Nodes: []cluster.NodeID{node}, Status: cluster.Absent, On: true})
	}
}

// Nodes returns what never changes about each node slot, which any cache may share.
func (s *Server) Nodes() []cluster.Node { return s.store.cluster.Nodes() }

// Present returns those of some slots that hold a node now.
func (s *Store) Present(nodes []cluster.NodeID) []cluster.NodeID {
	return slices.DeleteFunc(slices.Clone(nodes), func(node cluster.NodeID) bool {
		return s.cluster.Status(node)&cluster.Absent != 0
	})
}

// Cordon marks nodes as unschedulable. Where several people have done so, a node stays that way until the last lets go.
func (s *Store) Cordon(nodes []cluster.NodeID) (uncordon func()) {
	s.UpdateNodes(NodeEvent{Nodes: s.cordons.Take(nodes), Status: cluster.Cordoned, On: true})
	survivors := s.Survivors(nodes)
	return func() { s.UpdateNodes(NodeEvent{Nodes: s.cordons.Release(survivors()), Status: cluster.Cordoned}) }
}

// Survivors returns a function that lists those of some nodes that are still there, and are still the same machines.
func (s *Store) Survivors(nodes []cluster.NodeID) func() []cluster.NodeID {
	lives := map[cluster.NodeID]int{}
	for _, node := range nodes {
		lives[node] = s.cluster.Life(node)
	}
	return func() []cluster.NodeID {
		return slices.DeleteFunc(s.Present(nodes), func(node cluster.NodeID) bool { return s.cluster.Life(node) != lives[node] })
	}
}

// Holds counts, for each node, the events that keep it in some status, since they may overlap.
type Holds map[cluster.NodeID]int

// Take adds a hold on each node, and returns those that had none.
func (h Holds) Take(nodes []cluster.NodeID) (first []cluster.NodeID) {
	for _, node := range nodes {
		h[node]++
		if h[node] == 1 {
			first = append(first, node)
		}
	}
	return first
}

// Release undoes Take, and returns the nodes that have no hold left.
func (h Holds) Release(nodes []cluster.NodeID) (last []cluster.NodeID) {
	for _, node := range nodes {
		h[node]--
		if h[node] == 0 {
			last = append(last, node)
		}
	}
	return last
}
