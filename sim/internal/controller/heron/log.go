package heron

import (
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// topologyLog follows one topology. What is meant to run comes from its client, and
// what does run from the true state, so a failed node counts from the instant that it fails.
type topologyLog struct {
	book     *logBook
	workload *workload.Workload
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

// Began takes an action's row, which goes on changing until the action ends.
func (l *topologyLog) Began(row *record.TopologyAction) {
	l.rows = append(l.rows, row)
	if row.Outcome == record.ActionRefused {
		row.Downtime = -1
		return
	}
	l.closeRow()
	l.current = row
}

func (l *topologyLog) closeRow() {
	row := l.current
	down := l.down.Area(l.book.Engine.Now())
	if row == nil {
		return
	}
	row.Downtime = time.Duration(down - l.charged)
	l.charged = down
	if l.firstUp == engine.Never || l.endless {
		row.Downtime = -1
	}
	if row.Outcome == record.ActionDone && !row.Up.Happened() && row.Action != string(scenario.Kill) {
		row.Outcome, row.Reason = record.ActionNotUp, l.whyDown()
	}
}

func (l *topologyLog) whyDown() string {
	why := fmt.Sprintf("%d of its %d pods ran", l.serving, len(l.planned))
	if l.paused {
		why += ", and it was paused"
	}
	return why
}

// Wanted notes that a pod belongs to the topology.
func (l *topologyLog) Wanted(pod state.PodRef) { *l.book.logOf.Reset(pod) = l }

// Planned takes the indexes of the pods that must run, and none once the topology is gone.
func (l *topologyLog) Planned(pods []int, paused bool) {
	l.planned = map[int]bool{}
	l.serving = 0
	l.paused = paused
	for _, index := range pods {
		l.planned[index] = true
		if l.running[index] {
			l.serving++
		}
	}
	l.changed()
}

func (l *topologyLog) podChanged(ref state.PodRef, pod *state.Pod, change apiserver.PodChange) {
	switch change {
	case apiserver.PodCreated:
		l.created++
	case apiserver.PodDeleted:
		l.created--
		fallthrough
	case apiserver.PodAbandoned:
		l.book.logOf.Drop(ref)
	}
	index := pod.Name.Index
	runs := pod.Exists() && pod.Phase == record.PhaseRunning && !pod.Halted && !pod.Deleting
	if runs != l.running[index] {
		delta := 1
		l.running[index] = true
		if !runs {
			delete(l.running, index)
			delta = -1
		}
		if l.planned[index] {
			l.serving += delta
		}
	}
	l.changed()
}

func (l *topologyLog) changed() {
	now := l.book.Engine.Now()
	exists := len(l.planned) > 0
	up := exists && !l.paused && l.serving == len(l.planned)
	if up && !l.up && !l.current.Up.Happened() {
		l.current.Up = record.Time(now)
	} else if !up && l.current.Outcome == record.ActionUnfinished { // it came up before the action took effect
		l.current.Up = record.Never
	}
	l.up = up
	if up && l.firstUp == engine.Never {
		l.firstUp = now
	}
	delta := -l.down.Level()
	if exists && !up && l.firstUp != engine.Never {
		delta++
	}
	if delta != 0 {
		l.down.Add(now, delta)
		l.measuredDown.Add(l.book.Measured.Clip(now), delta)
	}
	if n := len(l.record.History); n > 0 && l.record.History[n-1].At == record.Time(now) {
		l.record.History = l.record.History[:n-1]
	}
	l.record.History = append(
		l.record.History,
		record.TopologyPoint{
			At:      record.Time(now),
			Planned: len(l.planned),
			Created: l.created,
			Running: len(l.running),
			Up:      up,
		},
	)
}
