package scheduler

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// permits holds assumed pods back from binding until a Permit plugin lets their group go.
type permits struct {
	permitters []plugins.Permit
	groups     map[groupKey]*group
	timedOut   *engine.Action[*group]
}

type groupKey struct {
	permitter int
	id        plugins.GroupID
}

// group is the members that have not been let go, with or without a node.
type group struct {
	key      groupKey
	members  []*entry
	timer    engine.Event
	timeouts int
	strikes
}

func (s *Scheduler) startPermits(permitters []plugins.Permit) {
	s.permits = permits{permitters: permitters, groups: map[groupKey]*group{}, timedOut: engine.NewAction(s.Engine, s.letGo)}
}

// joinGroup takes in a pod that is new.
func (s *Scheduler) joinGroup(e *entry) {
	if s.findGroup(e); e.group != nil {
		s.regrouped(e.group)
	}
}

// regrouped gives a group new hope, since its time-outs were those of other members.
func (s *Scheduler) regrouped(g *group) {
	if g.timeouts > 0 {
		s.opened()
	}
}

// findGroup puts a pod in the group of the first plugin that has one for it.
func (s *Scheduler) findGroup(e *entry) {
	for i := 0; i < len(s.permitters) && e.group == nil; i++ {
		key := groupKey{i, s.permitters[i].Group(&e.Pod)}
		if key.id == 0 {
			continue
		}
		if s.groups[key] == nil {
			s.groups[key] = &group{key: key}
		}
		e.group = s.groups[key]
		e.group.members = append(e.group.members, e)
	}
}

// leaveGroup takes out a pod that has gone. Those that wait may have waited only for it.
func (s *Scheduler) leaveGroup(e *entry) {
	if g := e.group; g != nil {
		g.members = slices.DeleteFunc(g.members, func(m *entry) bool { return m == e })
		s.regrouped(g)
		if i := slices.IndexFunc(g.members, isHeld); i < 0 {
			s.settle(g)
		} else if s.permitters[g.key.permitter].Permit(&g.members[i].Pod) <= 0 {
			s.admit(g)
		}
	}
}

func isHeld(e *entry) bool { return e.place == onHold }

// seekPermit takes an assumed pod on to its binding, now or with the rest of its group.
func (s *Scheduler) seekPermit(e *entry) {
	s.findGroup(e)
	g := e.group
	if g == nil {
		s.beginBinding(e)
		return
	}
	s.move(e, onHold)
	wait := s.permitters[g.key.permitter].Permit(&e.Pod)
	if wait <= 0 {
		s.admit(g)
		return
	}
	s.asidePatch.Send(s.client, struct{}{}) // a pod that has to wait is nominated to its node
	s.Waits.Wait(e.Ref, record.StageBind, record.CauseWorkloadPolicy)
	s.Waits.Explain(e.Ref, setback("waiting for the rest of its gang"))
	if !s.timedOut.Pending(g.timer) {
		g.timer = s.timedOut.After(wait, g)
	}
}

func (s *Scheduler) admit(g *group) {
	for _, e := range g.members {
		if isHeld(e) {
			e.group = nil
			s.Waits.Explain(e.Ref, nil)
			s.beginBinding(e)
		}
	}
	g.members = slices.DeleteFunc(g.members, func(e *entry) bool { return e.group == nil })
	s.settle(g)
}

// settle tidies a group of which no member is held.
func (s *Scheduler) settle(g *group) {
	if s.timedOut.Cancel(&g.timer); len(g.members) == 0 {
		delete(s.groups, g.key)
	}
}

// letGo backs the whole group off, those without a node too. Otherwise they would
// take the freed nodes at once, and two groups could trade halves for ever.
func (s *Scheduler) letGo(g *group) {
	g.timeouts++
	held := slices.DeleteFunc(slices.Clone(g.members), func(e *entry) bool { return !isHeld(e) })
	why := setback(fmt.Sprintf("its gang timed out, with nodes for %d of its %d waiting pods", len(held), len(g.members)))
	due, hopeless := s.backoffEnd(s.Engine.Now(), g.timeouts), s.isHopeless(&g.strikes, strikeLimit)
	for _, e := range g.members {
		s.queue.takeTurn(e)
		s.retryAt(due, s.move(e, backingOff), hopeless)
		if e.diagnosis == nil {
			s.Waits.Wait(e.Ref, record.StageUnschedulable, record.CauseWorkloadPolicy)
			s.Waits.Explain(e.Ref, why)
		}
	}
	for _, e := range held {
		s.forget(e)
		e.patched = nil
		s.asidePatch.Send(s.client, struct{}{})
		s.Waits.Wait(e.Ref, record.StageUnschedulable, record.CauseWorkloadPolicy)
		s.Waits.Explain(e.Ref, why)
	}
}
