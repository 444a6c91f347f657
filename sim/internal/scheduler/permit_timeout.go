package scheduler

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/record"
)

// gangTimeout says why a gang's pods wait again. It is seldom read, and so is put in words only then.
type gangTimeout struct {
	placed, members int
	reason          message
}

func (t *gangTimeout) String() string {
	if t.reason != "" {
		return "timed out: " + string(t.reason)
	}
	return fmt.Sprintf("its gang timed out, with nodes for %d of its %d waiting pods", t.placed, t.members)
}

// rejectGroup backs off a whole group that has timed out, the members without a node too.
// Otherwise they would take the freed nodes at once, and two groups could trade halves for ever.
func (s *Scheduler) rejectGroup(g *permitGroup) {
	s.interruptStreak()
	g.timeouts++
	stalled := s.retries.count(&g.retryStreak, maxRepeats)
	if stalled || g.cohort != nil {
		s.releaseMembers(g)
		g.leaveTimedOut()
	}
	g.backoffEnd = s.backoffEnd(s.Engine.Now(), g.timeouts)

	var placed, neverFailed []*podState
	for i := 0; i < len(g.members); {
		p := g.members[i]
		if p.member != nil && (g.cohort == nil || g.cohort == p.cohort) {
			i += s.backOffStretch(g, p)
			continue
		}
		if isWaiting(p) {
			placed = append(placed, p)
		}
		if p.diagnosis == nil {
			neverFailed = append(neverFailed, p)
		}
		if h := s.move(p, inBackoff); stalled {
			s.retryAt(g.backoffEnd, h, true)
		} else {
			s.permits.memberDue.At(g.backoffEnd, h)
		}
		s.sendToBack(p)
		i++
	}

	s.permits.timeouts++
	s.permits.rejected += len(placed)
	why := &gangTimeout{len(placed), len(g.members), g.reason}
	for _, p := range neverFailed {
		s.charge(p, record.StageUnschedulable, g.holdup)
		s.Waits.Explain(p.Ref, why)
	}
	for _, p := range placed {
		s.forget(p)
		p.patched = nil
		s.asyncPatch.Send(s.client, struct{}{})
		s.charge(p, record.StageUnschedulable, g.holdup)
		s.Waits.Explain(p.Ref, why)
	}
}

// backOffStretch backs off a member that is in a cohort, with the next ones as far as they follow it there too.
// A gang's pods mostly do, since each timeout lines them up. It returns their number.
func (s *Scheduler) backOffStretch(g *permitGroup, first *podState) (pods int) {
	if g.cohort == nil {
		g.cohort = first.cohort
		g.cohort.timedOut = append(g.cohort.timedOut, g)
		s.permits.groupDue.At(g.backoffEnd, g)
	}
	from, list := locate(first)
	stretch := list.CutStretch(first.member)
	pods = stretch.Len()
	stretch.Renumber(s.queue.arrivals + 1)
	s.queue.arrivals += uint64(pods)
	g.backingOff.Append(&stretch)
	s.countMoves(pods, from, inBackoff)
	return pods
}

// activateGroup ends the backoff of the members that are in a cohort.
func (s *Scheduler) activateGroup(g *permitGroup) {
	if g.backoffEnd != s.Engine.Now() { // It has timed out again since.
		return
	}
	if pods := g.backingOff.Len(); pods > 0 {
		s.interruptStreak()
		s.countMoves(pods, inBackoff, inActiveQ)
		g.cohort.active.Merge(&g.backingOff)
		s.wakeLoop()
	}
	g.leaveTimedOut()
}

func (g *permitGroup) leaveTimedOut() {
	if c := g.cohort; c != nil {
		c.timedOut = slices.DeleteFunc(c.timedOut, func(other *permitGroup) bool { return other == g })
		g.cohort = nil
	}
}

// warnings tells of gangs that mostly get in each other's way. Their waits are charged to a lack of room,
// which hides that much of the room is held in vain.
func (ps *permits) warnings() []string {
	const fewRejected = 1000
	if ps.allowed == 0 || ps.rejected < max(fewRejected, 2*ps.allowed) {
		return nil
	}
	return []string{fmt.Sprintf("gangs timed out %d times, and their pods gave back a node %.0f times for each that they kept; "+
		`with admission.policy = "easy" or "kueue", a Job's pods are created only once there is room for all, `+
		"and the run is much faster", ps.timeouts, float64(ps.rejected)/float64(ps.allowed))}
}
