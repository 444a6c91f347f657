// Package demand measures whether the serving replicas of each set request as much CPU as its load uses.
// It reads the true state.
package demand

import (
	"cmp"
	"math"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

type monitor struct {
	apiserver.Env
	sets []*set
	byID map[cluster.SetID]*set
	// serves says whether a pod's request is counted.
	serves *state.Column[state.Pod, bool]
}

// set has its load from its creation until its deletion.
type set struct {
	*workload.Set
	created, deleted engine.Time
	// requested has held since a time, and excess is the measured time before that for which the load was higher.
	requested int64
	since     engine.Time
	excess    time.Duration
	history   []record.RequestPoint
}

// Start adds the monitor to a run.
func Start(env apiserver.Env, work *workload.Model) actor.Hooks {
	m := &monitor{Env: env, byID: map[cluster.SetID]*set{}, serves: state.NewColumn[bool](env.Columns.Pods)}
	var lastChange engine.Time
	for _, spec := range work.Loaded() {
		m.byID[spec.ID] = &set{Set: spec, created: engine.Forever, deleted: engine.Forever, history: []record.RequestPoint{{}}}
		m.sets = append(m.sets, m.byID[spec.ID])
		lastChange = max(lastChange, spec.Load.LastChange())
	}
	ending := engine.NewAction(env.Engine, func(struct{}) {}, engine.Driving)
	if !env.CutOff { // The run must not end before its loads have.
		ending.At(lastChange, struct{}{})
	}
	env.API.FollowSets(m.setChanged)
	env.API.FollowPods(func(ref state.PodRef, p *state.Pod, _ apiserver.PodChange) {
		if p.Set != 0 {
			m.podChanged(ref, p)
		}
	})
	return actor.Hooks{Metrics: map[string]actor.Formula{"load_excess_s": m.worstExcess}, Tables: m.addRows, HasMoreDue: ending.HasPending}
}

func (m *monitor) setChanged(ev apiserver.SetEvent) {
	s := m.byID[ev.Set]
	if s == nil {
		return
	}
	s.created = min(s.created, ev.At)
	if ev.Deleted {
		s.deleted = ev.At
	}
}

func (m *monitor) podChanged(ref state.PodRef, p *state.Pod) {
	s := m.byID[p.Set]
	if s == nil {
		return
	}
	served := m.serves.Get(ref)
	if served == nil {
		served = m.serves.Reset(ref)
	}
	if *served == p.Serves() {
		return
	}
	*served = p.Serves()
	now := m.Engine.Now()
	s.excess = m.excessUntil(s, now)
	s.since = now
	if *served {
		s.requested += p.Class.Running.Milli
	} else {
		s.requested -= p.Class.Running.Milli
	}
	s.history = timeline.AddPoint(s.history, record.RequestPoint{At: record.Time(now), CPUMilli: s.requested},
		func(p record.RequestPoint) record.Time { return p.At },
		func(a, b record.RequestPoint) int { return cmp.Compare(b.CPUMilli, a.CPUMilli) })
}

func (m *monitor) excessUntil(s *set, end engine.Time) time.Duration {
	from := max(s.since, s.created, m.Measured.From)
	to := min(end, s.deleted, m.Measured.To)
	if from >= to {
		return s.excess
	}
	return s.excess + s.Load.TimeAbove(s.requested, from, to)
}

// worstExcess is null without a set that has a load.
func (m *monitor) worstExcess(covers func(*workload.Workload) bool, to engine.Time) float64 {
	worst := time.Duration(-1)
	for _, s := range m.sets {
		if s.created != engine.Forever && covers(s.Workload) {
			worst = max(worst, m.excessUntil(s, to))
		}
	}
	if worst < 0 {
		return math.NaN()
	}
	return worst.Seconds()
}

// span is a load, and the time for which a set has it. Copies have the same.
type span struct {
	load     workload.Load
	from, to engine.Time
}

func (m *monitor) addRows(result *record.Result) {
	end := engine.Time(result.End)
	peaks := map[span][]int64{}
	for _, s := range m.sets {
		if s.created == engine.Forever {
			continue
		}
		life := span{s.Load, s.created, s.deleted}
		if peaks[life] == nil {
			peaks[life] = life.peaks(end)
		}
		result.Loads = append(result.Loads, record.Load{
			Namespace:     s.Namespace,
			Name:          s.Name,
			Workload:      s.Workload.Name,
			ExcessSeconds: m.excessUntil(s, engine.Time(result.To)).Seconds(),
			EndsInExcess:  s.deleted > end && s.Load.At(max(0, end-1)) > s.requested,
			PeakMilli:     peaks[life],
			Requested:     s.history,
		})
	}
}

func (s span) peaks(end engine.Time) []int64 {
	const parts = 1000
	edge := func(i int) engine.Time { return engine.Time(float64(end) * float64(i) / parts) }
	peaks := make([]int64, parts)
	for i := range peaks {
		from := max(edge(i), s.from)
		to := min(edge(i+1), s.to)
		if from < to {
			peaks[i] = s.load.Peak(from, to)
		}
	}
	return peaks
}
