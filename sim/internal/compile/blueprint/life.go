package blueprint

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/podspec"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// LifeOf returns how slow the pods of a spec are to be Ready and to stop, or nil if they are not at all.
// The given times, where they are not nil, replace those that the spec implies.
func LifeOf(spec *corev1.PodSpec, readyTime, stopTime *scenario.Dist[time.Duration]) *state.Life {
	var probed, preStop time.Duration
	for _, c := range admit.Containers(spec) {
		for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe} {
			if probe != nil { // Both delays count from the container's start.
				probed = max(probed, time.Duration(probe.InitialDelaySeconds)*time.Second)
			}
		}
		if c.Lifecycle != nil && c.Lifecycle.PreStop != nil && c.Lifecycle.PreStop.Sleep != nil {
			preStop = max(preStop, seconds(&c.Lifecycle.PreStop.Sleep.Seconds))
		}
	}
	deadline := seconds(spec.ActiveDeadlineSeconds)
	if readyTime == nil && stopTime == nil && probed == 0 && preStop == 0 && deadline == 0 {
		return nil
	}
	grace := podspec.GracePeriod(spec)
	stopTime = cmp.Or(stopTime, new(scenario.Fixed(preStop)))
	return &state.Life{
		Ready:    cmp.Or(readyTime, new(scenario.Fixed(probed))).Quantile,
		Stop:     func(uniform float64) time.Duration { return min(grace, stopTime.Quantile(uniform)) },
		Deadline: deadline,
	}
}

func seconds(given *int64) time.Duration {
	if given == nil {
		return 0
	}
	return engine.Seconds(float64(max(0, *given)))
}
