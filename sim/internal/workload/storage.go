package workload

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// StorageClass is a class that some claim of the run can have.
type StorageClass struct {
	*cluster.StorageClass
	// AttachTime is nil if attaching takes no time.
	AttachTime *scenario.Dist[time.Duration]
}

// Storage is what a run's volumes need of its actors.
type Storage struct {
	Classes []StorageClass
	// HasStatic is set if some claim may be bound to a volume that exists already.
	HasStatic bool
	// Attaches is set if some volume must be attached to its pod's node.
	Attaches bool
}
