// Follows the Permit point of pkg/scheduler/framework/runtime, v1.37, with its waiting pods.

package scheduler

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/progress"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// permits holds assumed pods back from binding until a Permit plugin allows their group.
type permits struct {
	plugins []plugins.Permit
	groups  map[groupKey]*permitGroup
	// made counts the groups so far.
	made uint64
	// These count the groups' timeouts, the pods that lost their nodes in them, and the pods that were allowed.
	timeouts, rejected, allowed int

	timeout *engine.Action[*permitGroup]
	// These end the backoff after a timeout: of one member, and of all that are in a cohort.
	memberDue *engine.Action[podHandle]
	groupDue  *engine.Action[*permitGroup]
}

type groupKey struct {
	plugin int // an index into permits.plugins
	id     plugins.GroupID
}

// permitGroup is the members of a group that have not been allowed yet, with or without a node.
type permitGroup struct {
	key     groupKey
	serial  uint64
	members []*podState
	// inCohorts counts those of them that are in a cohort.
	inCohorts int
	// holdup is what the members that have a node wait for: what the last of the others that failed lacked.
	holdup      holdup
	timer       engine.Event
	timeouts    int
	retryStreak progress.Streak
	// reason is what the plugin last said that a member waits for, if anything.
	reason message

	// backingOff holds those of one cohort from a timeout until backoffEnd.
	backingOff memberList
	backoffEnd engine.Time
	cohort     *podCohort
}

func (s *Scheduler) startPermits(list []plugins.Permit) {
	s.permits = permits{
		plugins: list,
		groups:  map[groupKey]*permitGroup{},
		timeout: engine.NewAction(s.Engine, s.rejectGroup),
		memberDue: engine.NewAction(s.Engine, func(h podHandle) {
			if p := s.lookUp(h); p != nil {
				s.activate(p)
			}
		}, engine.Early),
		groupDue: engine.NewAction(s.Engine, s.activateGroup, engine.Early),
	}
}

// joinGroup takes in a pod that is new.
func (s *Scheduler) joinGroup(p *podState) {
	s.assignGroup(p)
	if p.group != nil {
		s.Waits.JoinGang(p.Ref)
		s.membersChanged(p.group)
	}
}

// leaveGroup takes out a pod that has gone. Those that wait may have waited only for it.
func (s *Scheduler) leaveGroup(p *podState) {
	g := p.group
	if g == nil {
		return
	}
	s.releaseMembers(g)
	g.drop(func(member *podState) bool { return member == p })
	s.membersChanged(g)
	i := slices.IndexFunc(g.members, isWaiting)
	if i < 0 {
		s.permits.endWait(g)
		return
	}
	if wait := s.permits.ask(g.members[i]); wait <= 0 {
		s.allowGroup(g)
	}
}

func (g *permitGroup) drop(leaves func(*podState) bool) {
	g.members = slices.DeleteFunc(g.members, leaves)
	for i, p := range g.members {
		p.indexInGroup = i
	}
}

// membersChanged counts as a change to the cluster if the group has timed out, since with other members it might not.
func (s *Scheduler) membersChanged(g *permitGroup) {
	if g.timeouts > 0 {
		s.retries.noteLastingChange()
	}
}

// assignGroup puts a pod that is in no group in that of the first plugin that has one for it.
func (s *Scheduler) assignGroup(p *podState) {
	if p.group != nil {
		return
	}
	ps := &s.permits
	for i, plugin := range ps.plugins {
		key := groupKey{i, plugin.Group(&p.Pod)}
		if key.id == 0 {
			continue
		}
		if ps.groups[key] == nil {
			ps.made++
			ps.groups[key] = &permitGroup{key: key, serial: ps.made, holdup: holdup{record.CauseWorkloadPolicy, record.ObstacleOwnGang}}
		}
		p.group = ps.groups[key]
		s.releaseMembers(p.group)
		p.indexInGroup = len(p.group.members)
		p.group.members = append(p.group.members, p)
		return
	}
}

// ask returns how long a pod's group may wait, or 0 if it is allowed.
func (ps *permits) ask(p *podState) time.Duration {
	return ps.plugins[p.group.key.plugin].Permit(&p.Pod)
}

// endWait tidies up after a group of which no member waits any more.
func (ps *permits) endWait(g *permitGroup) {
	ps.timeout.Cancel(&g.timer)
	if len(g.members) == 0 {
		delete(ps.groups, g.key)
	}
}

const waitingForGang message = "waiting for the rest of its gang"

func isWaiting(p *podState) bool { return p.location == waitingOnPermit }

// runPermit takes an assumed pod on to its binding, now or with the rest of its group.
func (s *Scheduler) runPermit(p *podState) {
	s.assignGroup(p) // it has left its group if it was allowed before, and its binding failed
	g := p.group
	if g == nil {
		s.beginBinding(p)
		return
	}
	s.move(p, waitingOnPermit)
	wait := s.permits.ask(p)
	if wait <= 0 {
		s.allowGroup(g)
		return
	}
	s.asyncPatch.Send(s.client, struct{}{}) // a pod that has to wait is nominated to its node
	s.charge(p, record.StageBind, g.holdup)
	if plugin, explains := s.permits.plugins[g.key.plugin].(plugins.PermitReason); explains {
		g.reason = message(plugin.PermitReason(&p.Pod))
	}
	if g.reason == "" {
		s.Waits.Explain(p.Ref, waitingForGang)
	} else {
		s.Waits.Explain(p.Ref, g.reason)
	}
	if !s.permits.timeout.Pending(g.timer) {
		g.timer = s.permits.timeout.After(wait, g)
	}
}

// holdUpGroup charges the wait of a group's placed members to what another member lacks.
func (s *Scheduler) holdUpGroup(g *permitGroup, h holdup) {
	if g == nil || g.holdup == h {
		return
	}
	s.releaseMembers(g)
	g.holdup = h
	for _, p := range g.members {
		if isWaiting(p) {
			s.charge(p, record.StageBind, h)
		}
	}
}

// allowGroup binds the members that wait.
func (s *Scheduler) allowGroup(g *permitGroup) {
	s.releaseMembers(g)
	for _, p := range g.members {
		if isWaiting(p) {
			p.group = nil
			s.permits.allowed++
			s.Waits.Explain(p.Ref, nil)
			s.beginBinding(p)
		}
	}
	g.drop(func(p *podState) bool { return p.group == nil })
	s.permits.endWait(g)
}
