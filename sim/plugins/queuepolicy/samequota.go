package queuepolicy

import (
	"slices"

	"github.com/ksim/ksim/sim/plugins"
)

// sameQuota holds the Jobs that have one first Job between them.
type sameQuota struct {
	sizes []*sameSize
	// first is the oldest that waited at the last call of findFirst.
	first *plugins.Job
}

// findFirst reports whether any Job waits. It also drops the sizes that have none.
func (q *sameQuota) findFirst() bool {
	q.first = nil
	q.sizes = slices.DeleteFunc(q.sizes, func(jobs *sameSize) bool {
		job := jobs.oldestWithin(plugins.Forever)
		if job == nil {
			jobs.clear()
		}
		q.first = olderOf(q.first, job)
		return job == nil
	})
	return q.first != nil
}

func byFirstJob(a, b *sameQuota) int { return older(a.first, b.first) }

// olderOf takes nil for no Job.
func olderOf(a, b *plugins.Job) *plugins.Job {
	if a == nil || b != nil && older(b, a) < 0 {
		return b
	}
	return a
}
