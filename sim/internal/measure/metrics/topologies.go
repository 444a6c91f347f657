package metrics

import (
	"fmt"
	"math"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// TopologyLog follows one topology. What is meant to run comes from its client, and
// what does run from the true state, so a failed node counts from the instant that it fails.
type TopologyLog struct {
	recorder *Recorder
	workload cluster.WorkloadID
	record   record.Topology
	rows     []*record.TopologyAction
	// current is the latest row that was not refused.
	current *record.TopologyAction

	// planned and running are by the index of a pod, and serving counts those that are both.
	planned, running map[int]bool
	serving, created int
	paused, up       bool

	firstUp engine.Time
	// down covers the whole run, and measuredDown the measured interval. charged is the part of down that rows have.
	down, measuredDown timeline.Gauge
	charged            float64
	// endless is set if the topology stayed down in a run with no set end.
	endless bool
}

// NewTopology starts the log of a topology that is yet to be submitted.
func (r *Recorder) NewTopology(workload cluster.WorkloadID, namespace, name string) *TopologyLog {
	l := &TopologyLog{recorder: r, workload: workload, running: map[int]bool{}, firstUp: engine.Never}
	l.record = record.Topology{Namespace: namespace, Name: name, Workload: r.Workloads[workload]}
	r.topologyLogs = append(r.topologyLogs, l)
	return l
}

// Began implements topology.Log.
func (l *TopologyLog) Began(row *record.TopologyAction) {
	if l.rows = append(l.rows, row); row.Outcome == record.ActionRefused {
		row.Downtime = -1
		return
	}
	l.closeRow()
	l.current = row
}

func (l *TopologyLog) closeRow() {
	row, down := l.current, l.down.Area(l.recorder.engine.Now())
	if row == nil {
		return
	}
	if row.Downtime, l.charged = time.Duration(down-l.charged), down; l.firstUp == engine.Never || l.endless {
		row.Downtime = -1
	}
	if row.Outcome == record.ActionDone && !row.Up.Happened() && row.Action != string(scenario.Kill) {
		row.Outcome, row.Reason = record.ActionNotUp, l.whyDown()
	}
}

func (l *TopologyLog) whyDown() string {
	why := fmt.Sprintf("%d of its %d pods ran", l.serving, len(l.planned))
	if l.paused {
		why += ", and it was paused"
	}
	return why
}

// Wanted implements topology.Log.
func (l *TopologyLog) Wanted(pod state.PodRef) { *l.recorder.topologyOf.Reset(pod) = l }

// Planned implements topology.Log.
func (l *TopologyLog) Planned(pods []int, paused bool) {
	l.planned, l.serving, l.paused = map[int]bool{}, 0, paused
	for _, index := range pods {
		if l.planned[index] = true; l.running[index] {
			l.serving++
		}
	}
	l.changed()
}

func (l *TopologyLog) podChanged(ref state.PodRef, pod *state.Pod, change apiserver.PodChange) {
	switch change {
	case apiserver.PodCreated:
		l.created++
	case apiserver.PodDeleted:
		l.created--
		fallthrough
	case apiserver.PodAbandoned:
		l.recorder.topologyOf.Drop(ref)
	}
	index, runs := pod.Name.Index, pod.Exists() && pod.Phase == record.PhaseRunning && !pod.Halted && !pod.Deleting
	if runs != l.running[index] {
		delta := 1
		if l.running[index] = true; !runs {
			delete(l.running, index)
			delta = -1
		}
		if l.planned[index] {
			l.serving += delta
		}
	}
	l.changed()
}

func (l *TopologyLog) changed() {
	now, exists := l.recorder.engine.Now(), len(l.planned) > 0
	up := exists && !l.paused && l.serving == len(l.planned)
	if up && !l.up && !l.current.Up.Happened() {
		l.current.Up = record.Time(now)
	} else if !up && l.current.Outcome == record.ActionUnfinished { // it came up before the action took effect
		l.current.Up = record.Never
	}
	if l.up = up; up && l.firstUp == engine.Never {
		l.firstUp = now
	}
	delta := -l.down.Level()
	if exists && !up && l.firstUp != engine.Never {
		delta++
	}
	if delta != 0 {
		l.down.Add(now, delta)
		l.measuredDown.Add(l.recorder.Window.Clip(now), delta)
	}
	if n := len(l.record.History); n > 0 && l.record.History[n-1].At == record.Time(now) {
		l.record.History = l.record.History[:n-1]
	}
	l.record.History = append(l.record.History, record.TopologyPoint{At: record.Time(now), Planned: len(l.planned), Created: l.created, Running: len(l.running), Up: up})
}

// finishTopologies closes the logs of the topologies that were submitted, and gives each to its workload's tally.
func (r *Recorder) finishTopologies(cutOff bool) (topologies []record.Topology) {
	for _, l := range r.topologyLogs {
		if l.current == nil {
			continue
		}
		l.endless = !cutOff && l.down.Level() > 0
		l.closeRow()
		for _, row := range l.rows {
			l.record.Actions = append(l.record.Actions, *row)
		}
		r.workloads[l.workload].topologies = append(r.workloads[l.workload].topologies, l)
		topologies = append(topologies, l.record)
	}
	return topologies
}

// topologyWarnings names the first few actions that were refused or never ended, since the scenario then did not go as written.
func topologyWarnings(topologies []record.Topology) (warnings []string) {
	const most = 5
	for _, t := range topologies {
		for _, a := range t.Actions {
			if fate := map[record.ActionOutcome]string{record.ActionRefused: "was refused", record.ActionUnfinished: "never finished"}[a.Outcome]; fate != "" {
				warning := fmt.Sprintf("the %s of %s at %v %s", a.Action, t.Name, time.Duration(a.Requested), fate)
				if a.Reason != "" {
					warning += ": " + a.Reason
				}
				warnings = append(warnings, warning)
			}
		}
	}
	if more := len(warnings) - most; more > 0 {
		return append(warnings[:most], fmt.Sprintf("and %d more such actions are in the topologies table", more))
	}
	return warnings
}

// ofTopologies is a metric that is null without a topology, or if it is NaN for any of them.
func ofTopologies(combine func(a, b float64) float64, value func(*TopologyLog, *interval) float64) formula {
	return ofTally(func(t *tally, i *interval) (total float64) {
		if len(t.topologies) == 0 {
			return math.NaN()
		}
		for _, l := range t.topologies {
			total = combine(total, value(l, i))
		}
		return total
	})
}

func topologyFormulas() map[string]formula {
	add := func(a, b float64) float64 { return a + b }
	peak := func(of func(*record.TopologyAction) int64) func(*TopologyLog, *interval) float64 {
		return func(l *TopologyLog, _ *interval) (most float64) {
			for _, row := range l.rows {
				most = max(most, float64(of(row)))
			}
			return most
		}
	}
	return map[string]formula{
		"topologies_up": ofTopologies(add, func(l *TopologyLog, _ *interval) float64 {
			if l.up {
				return 1
			}
			return 0
		}),
		"topology_time_to_up_s": ofTopologies(math.Max,
			func(l *TopologyLog, _ *interval) float64 {
				return secondsBetween(engine.Time(l.rows[0].Requested), l.firstUp)
			}),
		"topology_downtime_s":          ofTopologies(add, (*TopologyLog).downtime),
		"topology_wasted_cpu_milli":    ofTopologies(add, peak(func(row *record.TopologyAction) int64 { return row.WastedCPUMilli })),
		"topology_wasted_memory_bytes": ofTopologies(add, peak(func(row *record.TopologyAction) int64 { return row.WastedMemoryBytes })),
	}
}

func (l *TopologyLog) downtime(i *interval) float64 {
	if l.firstUp == engine.Never || l.endless && i.Window.To == engine.Forever {
		return math.NaN()
	}
	return l.measuredDown.Area(i.to) / float64(time.Second)
}
