// Package availability measures whether the replicas of Deployments, StatefulSets and DaemonSets stay up.
//
// It reads the true state, so a replica stops serving in the instant that its node fails. A replica is due once it,
// or the one that it replaces, has served. So a first start and a scale-up are no outage.
package availability

import (
	"fmt"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type monitor struct {
	apiserver.Env
	cluster *state.Cluster
	sets    []*set
	byID    map[cluster.SetID]*set
	pods    *state.Column[state.Pod, pod]
	// These are totals for the timeline. A set's surge does not make up for another's loss.
	wanted, serving timeline.Gauge
}

// pod is how a pod is counted.
type pod struct {
	serves bool
	// ordinal is that of a StatefulSet's pod.
	ordinal int
}

// Start adds the monitor to a run.
func Start(env apiserver.Env, c *state.Cluster, work *workload.Model) actor.Hooks {
	m := &monitor{Env: env, cluster: c, byID: map[cluster.SetID]*set{}, pods: state.NewColumn[pod](env.Columns.Pods)}
	for _, spec := range work.Sets() {
		m.byID[spec.ID] = &set{Set: spec, places: map[int]place{}, tally: newTally(env.Measured)}
		m.sets = append(m.sets, m.byID[spec.ID])
	}
	env.Timeline.Level(record.ReplicasWanted, &m.wanted)
	env.Timeline.Level(record.ReplicasServing, &m.serving)

	// Imported pods are in place before the run begins, but their sets list them only by then.
	engine.NewAction(env.Engine, func(struct{}) { m.adopt() }).At(0, struct{}{})
	env.API.FollowSets(m.setChanged)
	env.API.FollowPods(func(ref state.PodRef, p *state.Pod, change apiserver.PodChange) {
		if p.Set != 0 && change != apiserver.PodRestored {
			m.podChanged(ref, p)
		}
	})
	env.API.FollowNodes(func(node cluster.NodeID) {
		for _, spec := range work.DaemonSets {
			s := m.byID[spec.ID]
			s.setWanted(int(node), m.wantsDaemon(s, node))
			m.note(s)
		}
	})
	return actor.Hooks{Metrics: m.metrics(), Tables: m.addTable, Check: m.check}
}

func (m *monitor) adopt() {
	for _, s := range m.sets {
		for _, adopted := range s.Adopted {
			if p := m.cluster.Pods.Get(adopted.Pod); p != nil {
				m.notesOn(adopted.Pod, p).ordinal = adopted.Ordinal
				m.podChanged(adopted.Pod, p)
			}
		}
	}
}

func (m *monitor) notesOn(ref state.PodRef, p *state.Pod) *pod {
	notes := m.pods.Get(ref)
	if notes == nil {
		notes = m.pods.Reset(ref)
		notes.ordinal = p.Name.Index
	}
	return notes
}

func (m *monitor) podChanged(ref state.PodRef, p *state.Pod) {
	s := m.byID[p.Set]
	if s == nil {
		return
	}
	notes := m.notesOn(ref, p)
	if notes.serves == p.Serves() {
		return
	}
	notes.serves = p.Serves()
	delta := -1
	if notes.serves {
		delta = 1
	}
	if p.Daemon {
		s.addServing(int(p.Node), delta)
	} else {
		s.addServing(notes.ordinal, delta)
	}
	m.note(s)
}

func (m *monitor) setChanged(ev apiserver.SetEvent) {
	s := m.byID[ev.Set]
	if s == nil {
		return
	}
	s.created = true
	s.spec = ev
	replicas := ev.Replicas
	if ev.Deleted {
		replicas = 0
	}
	if s.Kind == scenario.KindDaemonSet {
		for node := range cluster.NodeID(len(m.cluster.Nodes())) {
			s.setWanted(int(node), m.wantsDaemon(s, node))
		}
	} else {
		s.resize(replicas)
	}
	m.note(s)
}

// wantsDaemon keeps counting on a node that will come back. One that has failed for good counts until that is noticed.
func (m *monitor) wantsDaemon(s *set, node cluster.NodeID) bool {
	status := m.cluster.Status(node)
	isLost := status&(cluster.Absent|cluster.Disrupted) != 0 ||
		status&cluster.Unreachable != 0 && m.API.Direct().IsWrittenOff(node)
	return s.created && !s.spec.Deleted && !isLost && s.Revision(s.spec.Revision).Covers(node)
}

// note follows each change to a set's counts.
func (m *monitor) note(s *set) {
	now := m.Engine.Now()
	was := s.tally.counts
	if was == s.counts {
		return
	}
	m.wanted.Add(now, float64(s.wanted-was.wanted))
	m.serving.Add(now, float64(s.serving-was.serving))
	s.tally.change(now, s.counts)
	s.history.add(record.ReplicaPoint{At: record.Time(now), Wanted: s.wanted, Serving: s.serving, Down: s.down()})
}

// check recounts the pods that serve.
func (m *monitor) check() error {
	serving := map[cluster.SetID]int{}
	for _, p := range m.cluster.Pods.All() {
		if p.Serves() {
			serving[p.Set]++
		}
	}
	for _, s := range m.sets {
		if s.pods != serving[s.ID] {
			return fmt.Errorf("%s is counted as having %d pods that serve, and has %d", s.Name, s.pods, serving[s.ID])
		}
	}
	return nil
}
