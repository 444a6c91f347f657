package kueue

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/cycle"
)

// This file follows clusterqueue_controller.go and cohort_controller.go in pkg/controller/core.
// A queue's new status has the cohorts above it reconciled, all but the root, and each of those wakes the whole tree.

// statusBatch is how long the changes to a queue's Workloads gather before its status is written.
const statusBatch = time.Second

type statuses struct {
	write *engine.Action[*cycle.Queue]
	// isDue is by the queue's index.
	isDue []bool
}

func (k *kueue) startStatuses() {
	k.statuses.isDue = make([]bool, len(k.config.Queues))
	k.statuses.write = engine.NewAction(k.Engine, k.writeStatus)
}

// workloadChanged books a write of its queue's status, if that could wake anything.
func (k *kueue) workloadChanged(j *job) {
	if q := j.Queue; q != nil && q.IsNested() && !k.statuses.isDue[q.Index] {
		k.statuses.isDue[q.Index] = true
		k.statuses.write.After(statusBatch, q)
	}
}

func (k *kueue) writeStatus(q *cycle.Queue) {
	k.statuses.isDue[q.Index] = false
	if k.scheduler.WriteStatus(q) {
		k.watch.Post("queue "+q.Name, "has a new status", func() { k.wakeSoon(q) })
	}
}
