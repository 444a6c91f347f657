// Package progress has the one rule by which a run without a fixed end stops retrying.
//
// Kubernetes retries for ever: a gang that cannot be completed, a claim that has no room, a pod that
// preempts and then loses its node. A simulation has to notice that this can only repeat. The rule is:
// an effort has stalled when it has been tried some number of times with no change to what it
// depends on, and nothing is due from outside that could bring one. The actor then suspends
// it, so that the run can end, and it resumes if such a change comes after all.
package progress

import "github.com/ksim/ksim/sim/engine"

// Monitor follows the changes that could help some kind of effort.
type Monitor struct {
	engine    *engine.Engine
	changes   int
	suspended []func()
}

// NewMonitor returns a Monitor for a run.
func NewMonitor(e *engine.Engine) *Monitor { return &Monitor{engine: e} }

// Streak counts one effort's tries since the last change. It belongs to one Monitor. The zero Streak has none.
type Streak struct {
	tries   int
	changes int // Monitor.changes at those tries
	lulls   int // Engine.Lulls before the first of them
}

// EverTried reports whether there has been a try at all, even before the last change.
func (s Streak) EverTried() bool { return s.tries > 0 }

// Tried counts a try.
func (m *Monitor) Tried(s *Streak) {
	if s.changes != m.changes {
		*s = Streak{changes: m.changes}
	}
	if s.tries == 0 {
		s.lulls = m.engine.Lulls()
	}
	s.tries++
}

// Stalled reports whether an effort can only repeat: it has had at least limit tries since the last change,
// and the run is not driven from outside. A timer that each try cancels, such as a victim's wait to be Ready, is no such drive.
func (m *Monitor) Stalled(s Streak, limit int) bool {
	isDriven := m.engine.Driven() && m.engine.Lulls()-s.lulls < limit
	return m.Repeated(s, limit) && !isDriven
}

// Repeated reports whether an effort has had at least limit tries since the last change, whatever drives the run.
func (m *Monitor) Repeated(s Streak, limit int) bool {
	return s.tries >= limit && s.changes == m.changes
}

// Suspend keeps an effort that has stalled until the next change, and then calls resume.
func (m *Monitor) Suspend(resume func()) { m.suspended = append(m.suspended, resume) }

// Changed ends every streak, and resumes the suspended efforts in the order in which they stalled.
func (m *Monitor) Changed() {
	m.changes++
	if len(m.suspended) == 0 {
		return
	}
	suspended := m.suspended
	m.suspended = nil
	for _, resume := range suspended {
		resume()
	}
}
