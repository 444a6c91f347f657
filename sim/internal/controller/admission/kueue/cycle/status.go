package cycle

import "slices"

// This file follows what pkg/controller/core/cohort_controller.go does when a queue's status changes.

// queueStatus is what a ClusterQueue's status counts.
type queueStatus struct {
	waiting, admitted int
	// unused has the quota that is left of each cell. It is nil before the first write.
	unused []int64
}

// IsNested reports whether the queue's cohort has a parent. Only then does its status have any effect.
func (q *Queue) IsNested() bool { return q.Parent != nil && q.Parent.Parent != nil }

// WriteStatus reports whether a nested queue's status has changed since the last call.
// If so, Kueue works out the tree's quota anew, and that makes each search for flavors in it start afresh.
func (s *Scheduler) WriteStatus(q *Queue) (hasChanged bool) {
	old := q.status
	q.status = queueStatus{waiting: q.waiting, admitted: len(q.admitted)}
	for _, group := range q.cells {
		for _, cell := range slices.Concat(group...) {
			q.status.unused = append(q.status.unused, q.Quota.Unused(cell))
		}
	}
	isSameUsage := old.unused == nil || slices.Equal(old.unused, q.status.unused)
	if old.waiting == q.status.waiting && old.admitted == q.status.admitted && isSameUsage {
		return false
	}
	for _, other := range s.Tree(q) {
		other.generation++
	}
	return true
}
