package state

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
)

// shapeFollowers is all that depends on the shape of a slot. Karpenter knows a node's shape only at its launch.
type shapeFollowers struct {
	states    []*cluster.State
	listeners []func(cluster.NodeID)
}

// FollowShapes keeps a cache's slots in the shapes that they truly have. Like the shapes themselves, this is never late.
func (f *shapeFollowers) FollowShapes(s *cluster.State) { f.states = append(f.states, s) }

// OnReshape names a function to call after a slot has got a new shape.
func (f *shapeFollowers) OnReshape(listener func(cluster.NodeID)) {
	f.listeners = append(f.listeners, listener)
}

// CanReshape reports whether every cache has heard that a free slot's last node and its pods have gone.
func (c *Cluster) CanReshape(node cluster.NodeID) bool {
	return !slices.ContainsFunc(c.NodeColumns.states, func(s *cluster.State) bool {
		return s.Use(node, cluster.Pods).Requested > 0
	})
}

// Reshape describes a free slot anew.
func (c *Cluster) Reshape(node cluster.NodeID, shape cluster.Node) {
	for disk := range c.Disks(node) {
		delete(c.failures, DiskID{node, disk})
	}
	c.Nodes()[node] = shape
	for _, s := range append([]*cluster.State{c.state, c.making, c.retained}, c.NodeColumns.states...) {
		s.Reshape(node)
	}
	for _, listener := range c.NodeColumns.listeners {
		listener(node)
	}
}
