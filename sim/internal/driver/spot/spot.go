// Package spot is the cloud taking spot machines back: at their rate, or by the event interrupt.
//
// Follows EC2, which gives two minutes' notice. Karpenter drains its own nodes in that time. Any other
// is cordoned and drained, as a managed node group or aws-node-termination-handler would have it.
package spot

import (
	"fmt"
	"math"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	notice = 2 * time.Minute
	// evictionRetry is that of kubectl drain.
	evictionRetry = 5 * time.Second
)

type market struct {
	apiserver.Env
	cluster *state.Cluster
	actors  *actor.List
	// machines has an entry for each spot machine that has joined, and has not gone.
	machines           map[cluster.NodeID]*machine
	interruption, step *engine.Action[*machine]
	taken              []record.Scaling
	// unreplaced counts the machines that were taken from a pool, and not from Karpenter.
	unreplaced int
	// repeats counts the interruptions since there was last anything else to wait for.
	repeats int
}

type machine struct {
	node cluster.NodeID
	// goneAt is engine.Forever until it has its notice.
	goneAt             engine.Time
	draws              int
	needsDrain         bool
	interruption, step engine.Event
}

// Start adds interruptions to a run.
func Start(env apiserver.Env, c *state.Cluster, actors *actor.List) actor.Hooks {
	m := &market{Env: env, cluster: c, actors: actors, machines: map[cluster.NodeID]*machine{}}
	// There is always a next interruption, so that must not keep a run going.
	m.interruption = engine.NewAction(env.Engine, m.interruptAtRate, engine.Background)
	m.step = engine.NewAction(env.Engine, m.countDown)
	for node := range cluster.NodeID(len(c.Nodes())) {
		m.follow(node)
	}
	env.API.FollowNodes(m.follow)
	return actor.Hooks{
		Events:   map[scenario.Action]actor.Handler{scenario.Interrupt: m.interrupt},
		Tables:   func(result *record.Result) { result.Scaling = append(result.Scaling, m.taken...) },
		Warnings: m.warnings,
	}
}

func (m *market) warnings(*record.Result) (warnings []string) {
	if m.unreplaced > 0 {
		warnings = append(warnings, fmt.Sprintf("interrupted nodes were not replaced by their pool (nodes: %d); a real node group "+
			"orders another at once, while here only an autoscaler does, when pods wait", m.unreplaced))
	}
	if m.repeats > mostRepeats {
		warnings = append(warnings, "interruptions were stopped once nothing else was left to happen, "+
			"since they would go on for ever; set until to follow them further")
	}
	return warnings
}

func (m *market) follow(node cluster.NodeID) {
	known := m.machines[node]
	switch isThere := m.cluster.Status(node)&cluster.Absent == 0; {
	case known != nil && !isThere:
		m.interruption.Cancel(&known.interruption)
		m.step.Cancel(&known.step)
		delete(m.machines, node)
	case known == nil && isThere && m.cluster.Nodes()[node].Spot:
		known = &machine{node: node, goneAt: engine.Forever}
		m.machines[node] = known
		m.bookInterruption(known)
	}
}

func (m *market) bookInterruption(known *machine) {
	draw := m.Draws.Name("spot").Name(m.cluster.NodeName(known.node)).Index(known.draws).Uniform()
	known.draws++
	if hours := -math.Log(draw) / m.cluster.Nodes()[known.node].InterruptionRate; hours < mostHours {
		known.interruption = m.interruption.After(engine.Seconds(hours*3600), known)
	}
}

const mostRepeats = 30

// interruptAtRate spares the machine once only services are left. Each interruption could come while the last is still being
// mended, and the timers of that would keep the run driven for ever.
func (m *market) interruptAtRate(known *machine) {
	m.repeats++
	if m.CutOff || !m.actors.OnlyServicesAreLeft(m.cluster) {
		m.repeats = 0
	}
	if m.repeats > mostRepeats {
		m.bookInterruption(known)
	} else {
		m.giveNotice(known)
	}
}

// mostHours is a century, which keeps a time within what the clock holds.
const mostHours = 100 * 365 * 24

// interrupt takes the last of the machines, if the event has a count.
func (m *market) interrupt(e *actor.Event) (end func(), hit bool) {
	var chosen []*machine
	for _, node := range e.Nodes {
		if known := m.machines[node]; known != nil && known.goneAt == engine.Forever {
			chosen = append(chosen, known)
		}
	}
	if e.Count > 0 {
		chosen = chosen[max(0, len(chosen)-e.Count):]
	}
	for _, known := range chosen {
		m.giveNotice(known)
	}
	return nil, len(chosen) > 0
}

func (m *market) giveNotice(known *machine) {
	m.interruption.Cancel(&known.interruption)
	known.goneAt = m.Engine.Now().Add(notice)
	known.step = m.step.After(0, known)
	known.needsDrain = !m.actors.Interrupted(known.node)
	if known.needsDrain {
		m.API.Direct().Cordon([]cluster.NodeID{known.node})
	}
}

func (m *market) countDown(known *machine) {
	now := m.Engine.Now()
	switch {
	case now >= known.goneAt:
		if known.needsDrain {
			m.unreplaced++
		}
		m.takeBack(known.node)
	case known.needsDrain && !m.evictPods(known.node):
		known.step = m.step.At(min(known.goneAt, now.Add(evictionRetry)), known)
	default:
		known.step = m.step.At(known.goneAt, known)
	}
}

// evictPods reports whether every eviction went through.
func (m *market) evictPods(node cluster.NodeID) bool {
	isDone := true
	for _, ref := range m.cluster.PodsOn(node) {
		pod := m.cluster.Pods.Get(ref)
		if pod != nil && !pod.Daemon && !pod.Static && !pod.Phase.Finished() && m.API.Direct().EvictPod(ref) != nil {
			isDone = false
		}
	}
	return isDone
}

func (m *market) takeBack(node cluster.NodeID) {
	m.taken = append(m.taken, record.Scaling{
		At:     record.Time(m.Engine.Now()),
		Actor:  record.ByCloud,
		Action: record.ScalingRemove,
		Target: m.cluster.Nodes()[node].Pool,
		Count:  1,
		Reason: fmt.Sprintf("%s was interrupted", m.cluster.NodeName(node)),
	})
	m.actors.RemoveNodes([]cluster.NodeID{node})
}
