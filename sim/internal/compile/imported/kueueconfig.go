package imported

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/internal/input/kueue"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/workload"
)

// ConfigureKueue applies Kueue's Configuration, if there is one, but for the keys of [admission] that the scenario
// has changed from their defaults.
func (im *Import) ConfigureKueue(a *workload.Admission, changed []string) {
	if len(im.Kueue.Configurations) == 0 {
		return
	}
	if im.scenario.Admission != nil {
		im.Warn("Configuration", "it counts wherever a key of [admission] has its default, even if that is written out")
	}
	if fair := im.config.FairSharing; fair != nil {
		a.FairSharing = nil
		for _, strategy := range fair.PreemptionStrategies {
			a.FairSharing = append(a.FairSharing, workload.FairStrategy(strategy))
		}
	}
	own := a.PodsReady
	ready := podsReadyOf(im.config.WaitForPodsReady)
	if slices.Contains(changed, "pods_ready_timeout") {
		ready.Timeout = own.Timeout
		ready.RecoveryTimeout = own.RecoveryTimeout
	}
	if slices.Contains(changed, "requeue_backoff") {
		ready.Backoff = own.Backoff
	}
	ready.BackoffLimit = cmp.Or(own.BackoffLimit, ready.BackoffLimit)
	ready.BlocksAdmission = ready.Timeout > 0 && (ready.BlocksAdmission || own.BlocksAdmission)
	a.PodsReady = ready
}

// podsReadyOf fills in Kueue's defaults. With nil, it is off.
func podsReadyOf(given *kueue.WaitForPodsReady) workload.PodsReady {
	ready := workload.PodsReady{Backoff: engine.Backoff{First: time.Minute, Max: time.Hour}}
	if given == nil {
		return ready
	}
	ready.Timeout = cmp.Or(ptr.Deref(given.Timeout, metav1.Duration{}).Duration, 30*time.Minute)
	ready.RecoveryTimeout = ptr.Deref(given.RecoveryTimeout, metav1.Duration{Duration: ready.Timeout}).Duration
	ready.BlocksAdmission = ptr.Deref(given.BlockAdmission, false)
	requeuing := &given.RequeuingStrategy
	ready.KeepsAge = requeuing.Timestamp == "Creation"
	if limit := requeuing.BackoffLimitCount; limit != nil {
		ready.BackoffLimit = new(int(*limit))
	}
	if first := requeuing.BackoffBaseSeconds; first != nil {
		ready.Backoff.First = seconds(*first)
	}
	if most := requeuing.BackoffMaxSeconds; most != nil {
		ready.Backoff.Max = seconds(*most)
	}
	return ready
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
