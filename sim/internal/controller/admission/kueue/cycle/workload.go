package cycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/state"
)

// Workload is Kueue's record of a Job.
type Workload struct {
	Job   state.JobRef
	Queue *Queue
	// UID settles ties. Kueue's are random, and these rise with the Jobs' creation.
	UID      cluster.UID
	Priority int32
	// Since is its age in the queue, and Admitted when it got its quota. Both are in whole seconds.
	// While it holds quota, only SetAdmitted may change the latter.
	Since, Admitted engine.Time
	// Requests is for one pod.
	Requests cluster.Amounts
	// Pods is how many need quota. MinPods is 0 unless fewer would do.
	Pods, MinPods int
	Placement     *Placement

	// Usage is the quota that it holds, for so many pods.
	Usage       quota.Usage
	GrantedPods int
	// IsEvicted is set from MarkEvicted until the quota is given back.
	IsEvicted bool

	// shape is set while it waits.
	shape      *shape
	isAdmitted bool
	// place is its index in its shape's heap.
	place int
	scan  scan
}

// IsWaiting reports whether the Workload is in its queue.
func (w *Workload) IsWaiting() bool { return w.shape != nil }

// IsAdmitted reports whether the Workload holds quota.
func (w *Workload) IsAdmitted() bool { return w.isAdmitted }

// SetAdmitted notes when the Workload got its quota.
func (w *Workload) SetAdmitted(now engine.Time) {
	w.reorder(func() { w.Admitted = now.Truncate(time.Second) })
}

// MarkEvicted notes that the Workload must give its quota back.
func (w *Workload) MarkEvicted() { w.reorder(func() { w.IsEvicted = true }) }

// reorder makes a change that may move the Workload among those that its queue has admitted.
func (w *Workload) reorder(change func()) {
	if w.isAdmitted {
		w.Queue.unlist(w)
		defer w.Queue.list(w)
	}
	change()
}

// request returns what some of its pods take of a resource.
func (w *Workload) request(resource cluster.Resource, pods int) int64 {
	if pods > 0 && w.Requests[resource] > quota.Unbounded/int64(pods) {
		return quota.Unbounded + 1
	}
	return w.Requests[resource] * int64(pods)
}

func (w *Workload) usesAny(cells []quota.Cell) bool {
	return slices.ContainsFunc(w.Usage, func(a quota.Amount) bool { return slices.Contains(cells, a.Cell) })
}

// byPriorityThenAge is the order of a queue.
func byPriorityThenAge(a, b *Workload) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Since, b.Since), cmp.Compare(a.UID, b.UID))
}
