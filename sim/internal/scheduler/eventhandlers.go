// Follows pkg/scheduler/eventhandlers.go, v1.37.

package scheduler

import (
	"fmt"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

func (s *Scheduler) nodesChanged(ev apiserver.NodeEvent) {
	if ev.Status == cluster.Absent && !ev.On {
		s.renewPlugins(ev.Nodes)
	}
	for _, node := range ev.Nodes {
		s.cache.SetStatus(node, ev.Apply(s.cache.Status(node)))
		s.nodeChanged(node)
	}
	// No filter looks at an autoscaler's soft taint, and a gang that keeps timing out can have that come and go for ever.
	if ev.Status != cluster.DeletionCandidate {
		s.retries.noteLastingChange()
	}
	switch {
	case ev.Status == cluster.Absent:
		s.cache.NodeSetChanged(ev.Nodes...)
		s.requeueOn(plugins.NodeJoined)
	case !ev.On:
		s.requeueOn(plugins.NodeChanged)
	}
}

func (s *Scheduler) podChanged(ev apiserver.PodEvent) {
	switch p := s.pods.Get(ev.Pod); {
	case ev.Change == apiserver.PodCreated:
		s.podCreated(ev)
	case p == nil: // it finished, and so was dropped before its deletion
	case ev.Change == apiserver.PodBound:
		s.podBound(p, ev)
	case ev.Change == apiserver.PodDeleting:
		s.cache.SetTerminating(&p.PodInfo)
		s.cacheChanged()
	default:
		if s.rescheduler != nil {
			s.rescheduler.podGone(p, ev.Phase)
		}
		s.podGone(p)
	}
}

func (s *Scheduler) podCreated(ev apiserver.PodEvent) {
	p := s.pods.Reset(ev.Pod)
	spec := s.API.PodSpec(ev.Pod)
	p.PodInfo = decide.PodInfo{
		Pod:       plugins.Pod{Class: spec.Class, Draws: spec.Draws, Set: ev.Set, Gang: spec.Gang},
		Ref:       ev.Pod,
		Node:      cluster.NoNode,
		Nominated: cluster.NoNode,
	}
	p.created = spec.Class
	p.createdAt = ev.At.Add(-spec.Age)
	p.claims = s.API.PodClaims(ev.Pod)
	p.decider = s.cache.DeciderFor(&p.Pod)
	if spec.Daemon {
		p.Only = &spec.Home
	}
	s.claims.addUser(p)

	switch {
	case ev.Phase.Finished():
	case p.NamedNode != nil || ev.Node != cluster.NoNode: // its binding is the next thing that the watch shows
	case p.decider == nil:
		s.Waits.WaitOn(p.Ref, record.StageQueue, record.CauseConstraints, record.ObstacleNoScheduler)
		s.Waits.Explain(p.Ref, message(fmt.Sprintf("there is no scheduler named %q", p.Spec.SchedulerName)))
	case p.decider.Gates && len(p.Spec.SchedulingGates) > 0:
		s.holdGated(p, ev.At)
	default:
		s.enqueue(p)
	}
}

func (s *Scheduler) podBound(p *podState, ev apiserver.PodEvent) {
	p.confirmed = true
	if p.Node == cluster.NoNode {
		s.assume(p, ev.Node, ev.Devices)
		p.Started = p.Started.Add(-s.API.PodSpec(ev.Pod).Age)
	}
	s.refreshClaims(p)
	s.retries.noteChange()
	s.requeueOn(plugins.PodPlaced)
}

// podGone drops a pod that has finished or been deleted.
func (s *Scheduler) podGone(p *podState) {
	if p.Preempted || p.evicted {
		s.retries.noteChange()
	} else if p.Node != cluster.NoNode {
		s.retries.noteLastingChange()
	}
	s.claims.removeUser(p)
	s.move(p, notQueued)
	s.pods.Drop(p.Ref)
	s.nominate(p, cluster.NoNode)
	s.forget(p)
	s.leaveGroup(p)
}
