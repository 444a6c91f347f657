package compile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// kueueDefaults is what an empty [admission] holds. It stands in where queues turn Kueue on without that table.
func kueueDefaults() *scenario.Admission {
	return &scenario.Admission{PodsReadyTimeout: 30 * time.Minute, RequeueBackoff: time.Minute, QPS: 300, Burst: 500}
}

// configureKueue applies the keys of [admission], which may be nil.
func configureKueue(a *workload.Admission, keys *scenario.Admission) {
	keys = cmp.Or(keys, kueueDefaults())
	if keys.FairSharing {
		a.FairSharing = []workload.FairStrategy{workload.LessThanOrEqualToFinalShare, workload.LessThanInitialShare}
	}
	a.QPS = keys.QPS
	a.Burst = keys.Burst
	a.PodsReady = workload.PodsReady{
		Timeout:         keys.PodsReadyTimeout,
		RecoveryTimeout: keys.PodsReadyTimeout,
		BlocksAdmission: keys.BlockAdmission,
		Backoff:         engine.Backoff{First: keys.RequeueBackoff, Max: max(time.Hour, keys.RequeueBackoff)},
		BackoffLimit:    keys.RequeueLimit,
	}
}

// changedKueueKeys lists the keys of [admission] that only Kueue reads, and that differ from their defaults.
func changedKueueKeys(keys *scenario.Admission) []string {
	usual := kueueDefaults()
	isChanged := map[string]bool{
		"fair_sharing":       keys.FairSharing,
		"pods_ready_timeout": keys.PodsReadyTimeout != usual.PodsReadyTimeout,
		"block_admission":    keys.BlockAdmission,
		"requeue_backoff":    keys.RequeueBackoff != usual.RequeueBackoff,
		"requeue_limit":      keys.RequeueLimit != nil,
		"qps":                keys.QPS != usual.QPS,
		"burst":              keys.Burst != usual.Burst,
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(isChanged)), func(key string) bool { return !isChanged[key] })
}
