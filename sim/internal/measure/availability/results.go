package availability

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

var kindNames = map[scenario.Kind]string{
	scenario.KindDeployment:  "Deployment",
	scenario.KindStatefulSet: "StatefulSet",
	scenario.KindDaemonSet:   "DaemonSet",
}

// row returns a set's figures, as measured up to a time.
func (s *set) row(end engine.Time) record.Availability {
	t := s.tally.until(end)
	row := record.Availability{
		Namespace:                 s.Namespace,
		Name:                      s.Name,
		Kind:                      kindNames[s.Kind],
		Workload:                  s.Workload.Name,
		Wanted:                    s.wanted,
		Missing:                   s.wanted - s.serving,
		MinPct:                    100 * t.leastShare,
		UnavailableReplicaSeconds: t.downReplicaSeconds,
		OutageSeconds:             t.outage.Seconds(),
		RecoveryMaxSeconds:        t.longest.Seconds(),
		History:                   s.history,
	}
	if math.IsInf(t.leastShare, 1) {
		row.MinPct = math.NaN()
	}
	if t.isDown {
		row.RecoveryMaxSeconds = math.NaN()
	}
	return row
}

func (m *monitor) addTable(result *record.Result) {
	for _, s := range m.sets {
		if s.created {
			result.Availability = append(result.Availability, s.row(engine.Time(result.To)))
		}
	}
}

func (m *monitor) metrics() map[string]actor.Formula {
	type row = record.Availability
	return map[string]actor.Formula{
		"available_min_pct":     m.formula(leastKnown, func(r row) float64 { return r.MinPct }),
		"unavailable_replica_s": m.formula(floats.Sum, func(r row) float64 { return r.UnavailableReplicaSeconds }),
		"outage_s":              m.formula(slices.Max, func(r row) float64 { return r.OutageSeconds }),
		"recovery_max_s":        m.formula(slices.Max, func(r row) float64 { return r.RecoveryMaxSeconds }),
		"replicas_missing":      m.formula(floats.Sum, func(r row) float64 { return float64(r.Missing) }),
	}
}

// formula makes a metric that is null without a set.
func (m *monitor) formula(combine func([]float64) float64, value func(record.Availability) float64) actor.Formula {
	return func(covers func(*workload.Workload) bool, to engine.Time) float64 {
		var values []float64
		for _, s := range m.sets {
			if s.created && covers(s.Workload) {
				values = append(values, value(s.row(to)))
			}
		}
		if len(values) == 0 {
			return math.NaN()
		}
		return combine(values)
	}
}

// leastKnown passes over the sets that never had a replica due. If that is all of them, it is infinite, and so null.
func leastKnown(values []float64) float64 {
	return slices.Min(append(slices.DeleteFunc(values, math.IsNaN), math.Inf(1)))
}
