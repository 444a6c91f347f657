// Package queues measures how Jobs fare in their queues.
package queues

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
)

// Ledger is where admission notes what its queues are short of. It writes there, and never reads.
type Ledger struct{}

// ShortOf notes that a queue's Jobs wait for quota of a resource, from now until it is called again.
func (l *Ledger) ShortOf(*workload.Queue, cluster.Resource) {}
