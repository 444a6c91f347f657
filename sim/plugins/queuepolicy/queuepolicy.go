// Package queuepolicy has the admission policies that papers compare against: fcfs, sjf, drf and easy.
// They use only the public interface, and so are its examples. None of them looks at priorities, or evicts.
package queuepolicy

import (
	"cmp"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Registry returns the policies by name.
func Registry() plugins.Registry {
	return plugins.Registry{
		"fcfs": factory(func() plugins.Admission { return newInOrder(older, nil) }),
		"sjf":  factory(func() plugins.Admission { return newInOrder(shorter, nil) }),
		"drf":  factory(func() plugins.Admission { return newInOrder(older, dominantShare) }),
		"easy": factory(func() plugins.Admission { return newEasy() }),
	}
}

func factory(newPolicy func() plugins.Admission) plugins.Factory {
	return func(plugins.Env) (plugins.Plugin, error) { return plugins.Plugin{Admission: newPolicy()}, nil }
}

func older(a, b *plugins.Job) int { return cmp.Compare(a.UID, b.UID) }

func shorter(a, b *plugins.Job) int { return cmp.Or(cmp.Compare(a.Estimate, b.Estimate), older(a, b)) }

// dominantShare is the largest share of any resource that a queue holds, over its weight, as in
// Ghodsi et al., "Dominant Resource Fairness", NSDI 2011. Pod slots are not a resource that tenants compete for.
func dominantShare(queue *plugins.Queue, capacity cluster.Amounts) float64 {
	share := 0.0
	for r, used := range queue.Used {
		if used > 0 && cluster.Resource(r) != cluster.Pods {
			share = max(share, float64(used)/float64(capacity[r])/queue.Weight)
		}
	}
	return share
}

// fits reports whether there is enough of each resource that a Job asks for. Room may be negative after a node fails.
func fits(size, room cluster.Amounts) bool {
	for r, amount := range size {
		if amount > 0 && amount > room[r] {
			return false
		}
	}
	return true
}

func withinQuota(size cluster.Amounts, queue *plugins.Queue) bool {
	for r, quota := range queue.Quota {
		if size[r] > 0 && size[r] > quota-queue.Used[r] {
			return false
		}
	}
	return true
}
