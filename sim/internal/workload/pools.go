package workload

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
)

// Pool is a pool of nodes that an autoscaler may grow and shrink.
type Pool struct {
	Name     string
	Min, Max int
	BootTime time.Duration
	// Groups has one for each zone.
	Groups []NodeGroup
}

// NodeGroup is the nodes of one pool in one zone.
type NodeGroup struct {
	Zone string
	// Members lists the slots of all that it may ever have. Orderable lists those of them that an order can fill.
	Members, Orderable []cluster.NodeID
}
