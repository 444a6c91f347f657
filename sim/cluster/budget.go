package cluster

import "cmp"

// Budget is a disruption budget, with its status.
type Budget struct {
	// MustStay returns how many of the expected pods must be healthy.
	MustStay func(expected int) int
	// ByScale is set if it has a maxUnavailable or a percentage, and so counts from the scale of its pods' owners.
	ByScale bool
	// AlwaysEvictsUnready is the unhealthyPodEvictionPolicy AlwaysAllow.
	AlwaysEvictsUnready bool

	// Replicas is what the sets that it covers ask for, if it is ByScale. Above 0, it is the number of pods expected.
	Replicas int
	// Expected counts its pods if it is not ByScale, and Healthy those that are Ready and not terminating.
	Expected, Healthy int
	// WithoutScale counts its pods that belong to a Job or DaemonSet, if it is ByScale. With any, it allows nothing.
	WithoutScale int
}

// Allowed returns how many healthy pods may be disrupted now. It is negative if too many are down already.
func (b *Budget) Allowed() int {
	expected := cmp.Or(b.Replicas, b.Expected)
	if expected == 0 || b.WithoutScale > 0 {
		return 0
	}
	return b.Healthy - max(0, b.MustStay(expected))
}
