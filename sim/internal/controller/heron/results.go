package heron

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// logBook measures the topologies. It watches the true state, and nothing that the client does depends on it.
type logBook struct {
	apiserver.Env
	logs  []*topologyLog
	logOf *state.Column[state.Pod, *topologyLog]
}

func newLogBook(env apiserver.Env) *logBook {
	b := &logBook{Env: env, logOf: state.NewColumn[*topologyLog](env.Columns.Pods)}
	env.API.FollowPods(func(ref state.PodRef, pod *state.Pod, change apiserver.PodChange) {
		if log := b.logOf.Get(ref); log != nil {
			(*log).podChanged(ref, pod, change)
		}
	})
	return b
}

// newLog starts the log of a topology that is yet to be submitted.
func (b *logBook) newLog(t *workload.Topology) *topologyLog {
	l := &topologyLog{
		book:     b,
		workload: t.Workload,
		record:   record.Topology{Namespace: t.Namespace, Name: t.Name, Workload: t.Workload.Name},
		running:  map[int]bool{},
		firstUp:  engine.Never,
	}
	b.logs = append(b.logs, l)
	return l
}

// addTable closes the logs of the topologies that were submitted, and drops the others.
func (b *logBook) addTable(result *record.Result) {
	b.logs = slices.DeleteFunc(b.logs, func(l *topologyLog) bool { return l.current == nil })
	for _, l := range b.logs {
		l.endless = !b.CutOff && l.down.Level() > 0
		l.closeRow()
		for _, row := range l.rows {
			l.record.Actions = append(l.record.Actions, *row)
		}
		result.Topologies = append(result.Topologies, l.record)
	}
}

// warnings names the first few actions that were refused or never ended, since the scenario then did not go as written.
func warnings(result *record.Result) []string {
	const most = 5
	fates := map[record.ActionOutcome]string{record.ActionRefused: "was refused", record.ActionUnfinished: "never finished"}
	var all []string
	for _, t := range result.Topologies {
		for _, a := range t.Actions {
			if fates[a.Outcome] == "" {
				continue
			}
			warning := fmt.Sprintf("the %s of %s at %v %s", a.Action, t.Name, time.Duration(a.Requested), fates[a.Outcome])
			if a.Reason != "" {
				warning += ": " + a.Reason
			}
			all = append(all, warning)
		}
	}
	if more := len(all) - most; more > 0 {
		return append(all[:most], fmt.Sprintf("and %d more such actions are in the topologies table", more))
	}
	return all
}

func (b *logBook) metrics() map[string]actor.Formula {
	add := func(x, y float64) float64 { return x + y }
	wastedCPU := func(row *record.TopologyAction) int64 { return row.WastedCPUMilli }
	wastedMemory := func(row *record.TopologyAction) int64 { return row.WastedMemoryBytes }
	return map[string]actor.Formula{
		"topologies_up":                b.formula(add, (*topologyLog).upAtEnd),
		"topology_time_to_up_s":        b.formula(math.Max, (*topologyLog).timeToUp),
		"topology_downtime_s":          b.formula(add, (*topologyLog).downtime),
		"topology_wasted_cpu_milli":    b.formula(add, peak(wastedCPU)),
		"topology_wasted_memory_bytes": b.formula(add, peak(wastedMemory)),
	}
}

// formula makes a metric that is null without a topology, or if it is NaN for any of them.
func (b *logBook) formula(combine func(x, y float64) float64, value func(*topologyLog, engine.Time) float64) actor.Formula {
	return func(covers func(*workload.Workload) bool, to engine.Time) float64 {
		total, found := 0.0, false
		for _, l := range b.logs {
			if covers(l.workload) {
				total = combine(total, value(l, to))
				found = true
			}
		}
		if !found {
			return math.NaN()
		}
		return total
	}
}

func peak(of func(*record.TopologyAction) int64) func(*topologyLog, engine.Time) float64 {
	return func(l *topologyLog, _ engine.Time) (most float64) {
		for _, row := range l.rows {
			most = max(most, float64(of(row)))
		}
		return most
	}
}

func (l *topologyLog) upAtEnd(engine.Time) float64 {
	if l.up {
		return 1
	}
	return 0
}

func (l *topologyLog) timeToUp(engine.Time) float64 {
	if l.firstUp == engine.Never {
		return math.NaN()
	}
	return l.firstUp.Sub(engine.Time(l.rows[0].Requested)).Seconds()
}

func (l *topologyLog) downtime(to engine.Time) float64 {
	if l.firstUp == engine.Never || l.endless && l.book.Measured.To == engine.Forever {
		return math.NaN()
	}
	return l.measuredDown.Area(to) / float64(time.Second)
}
