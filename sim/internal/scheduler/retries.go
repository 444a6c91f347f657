package scheduler

import (
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/progress"
)

// maxRepeats is how often a pod or gang may lose its nodes, or a pod preempt again, before it counts as stalled.
const maxRepeats = 3

// retries brings back the pods that wait for a time and not for an event. They could go
// round for ever, so they are subject to the rule of package progress.
type retries struct {
	timer *engine.Action[podHandle]
	// anyChange follows the changes to the cluster. The scheduler's own assuming and forgetting are none.
	anyChange *progress.Monitor
	// lastingChange leaves out those that preemption itself brings about, such as
	// a victim that goes and its replacement that is bound. These can go on for ever.
	lastingChange *progress.Monitor
}

func (s *Scheduler) startRetries() {
	s.retries = retries{
		timer: engine.NewAction(s.Engine, func(h podHandle) {
			switch p := s.lookUp(h); {
			case p == nil:
			case s.legacy != nil:
				s.legacy.reread.Send(s.client, h)
			default:
				s.activate(p)
			}
		}),
		anyChange:     progress.NewMonitor(s.Engine),
		lastingChange: progress.NewMonitor(s.Engine),
	}
	s.asyncPatch = apiserver.NewCall(s.API, apiserver.Route[struct{}]{Name: "scheduler error patch"})
}

func (r *retries) noteChange() { r.anyChange.Changed() }

func (r *retries) noteLastingChange() {
	r.lastingChange.Changed()
	r.anyChange.Changed()
}

// count adds a failed try to a streak, and reports whether it has now stalled.
func (r *retries) count(streak *progress.Streak, limit int) (stalled bool) {
	r.anyChange.Tried(streak)
	return r.anyChange.Stalled(*streak, limit)
}

// retryAt moves a pod to activeQ at a time. If it has stalled, the cluster must change first.
func (s *Scheduler) retryAt(due engine.Time, h podHandle, stalled bool) {
	if stalled {
		s.retries.anyChange.Suspend(func() { s.retries.timer.At(max(due, s.Engine.Now()), h) })
	} else {
		s.retries.timer.At(due, h)
	}
}
