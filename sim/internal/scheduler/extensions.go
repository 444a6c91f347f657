package scheduler

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/scenario"
)

// startExtensions takes on the plugins that order the queue and steer preemption.
func (s *Scheduler) startExtensions(profiles []profile.Profile) {
	s.queue.ranker = profiles[0].Ranker
	if !slices.ContainsFunc(profiles, func(p profile.Profile) bool { return p.Preemptor != nil }) {
		return
	}
	s.cache.Describe = func(p *decide.PodInfo) plugins.PodInfo { return s.describe(s.pods.Get(p.Ref)) }
	// The timer is in the background, so that it does not prolong the run once its pod has moved on.
	s.preemptor.protectionEnded = engine.NewAction(s.Engine, func(h podHandle) {
		if p := s.lookUp(h); p != nil {
			s.requeue(p)
		}
	}, engine.Background)
	s.Engine.KeepAlive(func() bool {
		return slices.ContainsFunc(s.unschedulable.groups, func(g eventGroup) bool {
			return slices.ContainsFunc(g.pods, func(p *podState) bool { return p.awaitsProtection })
		})
	})
}

// awaitProtection has an unschedulable pod tried again when the protection of a possible victim ends.
func (s *Scheduler) awaitProtection(p *podState) {
	p.awaitsProtection = false
	if left := s.cycle.preemption.ProtectedFor; left > 0 && s.cycle.beganAt.Add(left) != engine.Forever {
		p.awaitsProtection = true
		s.preemptor.protectionEnded.At(max(s.Engine.Now(), s.cycle.beganAt.Add(left)), p.handle())
	}
}

// LearnOwners tells the scheduler of the sets that pods can belong to, for the plugins that ask.
func (s *Scheduler) LearnOwners(sets []*workload.Set) {
	s.owners = make(map[cluster.SetID]scenario.Kind, len(sets))
	for _, set := range sets {
		s.owners[set.ID] = set.Kind
	}
}

// describe returns a pod as plugins see it.
func (s *Scheduler) describe(p *podState) plugins.PodInfo {
	info := plugins.PodInfo{Pod: &p.Pod, Owner: s.owners[p.Set], Node: p.Node}
	since := p.Started
	if p.Node == cluster.NoNode {
		info.Node = p.Nominated
		since = p.createdAt
	}
	if s.API.PodSpec(p.Ref).Job.IsSet() {
		info.Owner = scenario.KindJob
	}
	info.Since = time.Duration(since)
	info.Age = s.Engine.Now().Sub(since)
	return info
}
