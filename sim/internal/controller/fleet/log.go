package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/record"
)

// Log is an autoscaler's account of its decisions, and of why it kept each node.
type Log struct {
	apiserver.Env
	actor     record.Scaler
	decisions []record.Scaling
	nodes     []keptNode
	// lastReasons is by the name of a machine.
	lastReasons map[string]record.KeptBy
	idle        map[record.KeptBy]*timeline.Gauge
}

type keptNode struct {
	reason record.KeptBy
	// idle is the share of the node that no pod requests, and gauge where that is counted.
	idle  float64
	gauge *timeline.Gauge
}

// NewLog returns an empty log.
func NewLog(env apiserver.Env, by record.Scaler) *Log {
	return &Log{
		Env:         env,
		actor:       by,
		nodes:       make([]keptNode, len(env.API.Nodes())),
		lastReasons: map[string]record.KeptBy{},
		idle:        map[record.KeptBy]*timeline.Gauge{},
	}
}

// Decided adds a row to scaling.csv.
func (l *Log) Decided(action record.ScalingAction, pool string, nodes int, format string, args ...any) {
	l.decisions = append(l.decisions, record.Scaling{
		At:     record.Time(l.Engine.Now()),
		Actor:  l.actor,
		Action: action,
		Target: pool,
		Count:  nodes,
		Reason: fmt.Sprintf(format, args...),
	})
}

// Keep notes why a node stays from now on.
func (l *Log) Keep(node cluster.NodeID, reason record.KeptBy) {
	n := &l.nodes[node]
	if n.reason == reason {
		return
	}
	if l.idle[reason] == nil {
		l.idle[reason] = &timeline.Gauge{}
	}
	idle := n.idle
	l.SetIdle(node, 0)
	n.reason = reason
	n.gauge = l.idle[reason]
	l.SetIdle(node, idle)
}

// KeepUnless is Keep for a node whose present reason is none of some.
func (l *Log) KeepUnless(node cluster.NodeID, reason record.KeptBy, standing []record.KeptBy) {
	if !slices.Contains(standing, l.nodes[node].reason) {
		l.Keep(node, reason)
	}
}

// SetIdle notes the share of a node that no pod requests.
func (l *Log) SetIdle(node cluster.NodeID, share float64) {
	n := &l.nodes[node]
	if n.gauge != nil {
		n.gauge.Add(l.Measured.Clip(l.Engine.Now()), share-n.idle)
	}
	n.idle = share
}

// Gone closes the account of a machine.
func (l *Log) Gone(node cluster.NodeID, name string) {
	l.SetIdle(node, 0)
	if reason := l.nodes[node].reason; reason != "" {
		l.lastReasons[name] = reason
	}
	l.nodes[node] = keptNode{}
}

// AddTo adds the log to a finished run.
func (l *Log) AddTo(result *record.Result, cloud *Cloud) {
	result.Scaling = append(append([]record.Scaling{}, result.Scaling...), l.decisions...)
	for node := range cluster.NodeID(len(l.nodes)) {
		if reason := l.nodes[node].reason; reason != "" {
			l.lastReasons[cloud.Name(node)] = reason
		}
	}
	for i := range result.Nodes {
		result.Nodes[i].KeptBy = l.lastReasons[result.Nodes[i].Name]
	}
	for _, reason := range slices.Sorted(maps.Keys(l.idle)) {
		const least = 1e-6 // Below this is only what is left of rounding.
		if hours := l.idle[reason].Area(engine.Time(result.To)) / float64(time.Hour); hours > least {
			result.Idle = append(result.Idle, record.IdleNodes{KeptBy: reason, Hours: hours})
		}
	}
	slices.SortStableFunc(result.Idle, func(a, b record.IdleNodes) int { return cmp.Compare(b.Hours, a.Hours) })
}
