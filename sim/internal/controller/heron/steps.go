package heron

import (
	"errors"
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/record"
)

// action is a list of steps that is being worked through.
type action struct {
	row   *record.TopologyAction
	steps []step
	// undo returns the steps that follow a failure. It is nil if there is no rollback.
	undo func() []step
	// An action that insists retries a failed call, since it has nothing left to fall back on.
	insists bool
	retries int
	// outcome is what the row gets once the steps run out.
	outcome         record.ActionOutcome
	deadline, retry engine.Event
}

// step reports whether it is over. If not, it is asked again at the next news.
type step func() (over bool)

func do(work func()) step {
	return func() bool {
		work()
		return true
	}
}

func each(indexes []int, stepFor func(int) step) (steps []step) {
	for _, index := range indexes {
		steps = append(steps, stepFor(index))
	}
	return steps
}

func (t *topology) advance() {
	if t.kill != nil && !t.calling {
		t.beginKill()
	}
	for a := t.current; a != nil && !t.calling && !t.timer.Pending(a.retry); a = t.current {
		switch {
		case len(a.steps) == 0:
			t.finish(a.outcome)
		case a.steps[0]():
			a.steps = a.steps[1:]
		default:
			return
		}
	}
}

func (t *topology) finish(outcome record.ActionOutcome) {
	a := t.current
	t.timer.Cancel(&a.deadline)
	t.timer.Cancel(&a.retry)
	a.row.Outcome, a.row.Finished, t.current = outcome, record.Time(t.Engine.Now()), nil
	if outcome == record.ActionDone {
		a.row.Reason = ""
	}
	t.describePlan(a.row)
}

// stranded is why a wanted pod is not being created.
type stranded string

func (s stranded) String() string { return string(s) }

// strandWanted explains the pods that were not created. They stay wanted, which is
// what keeps the rest of a gang from starting.
func (t *topology) strandWanted() {
	for _, index := range t.where(func(_ int, s *slot) bool { return !s.created }) {
		t.Waits.Wait(t.slots[index].pod, record.StageCreate, record.CauseWorkloadPolicy)
		t.Waits.Explain(t.slots[index].pod, stranded("never created, since an action on its topology failed"))
	}
}

// fail replaces the remaining steps with the rollback, if there is one.
func (t *topology) fail(why string) {
	a := t.current
	t.timer.Cancel(&a.deadline)
	a.row.Reason, a.steps, a.outcome = why, nil, record.ActionFailed
	t.strandWanted()
	if a.undo != nil {
		a.steps, a.outcome, a.insists, a.undo = a.undo(), record.ActionRolledBack, true, nil
	}
}

// calls returns the step that makes a call, and fails the action if that fails.
func (t *topology) calls(what string, request controller.Request, succeeded func()) step {
	done := false
	request.Done = func(err error) error {
		switch a := t.current; {
		case err == nil:
			done, a.retries = true, 0
			succeeded()
		case a.insists:
			a.retries++
			a.retry = t.timer.After(engine.Backoff{First: time.Second, Max: time.Minute}.After(a.retries), t.advance)
		case errors.Is(err, apiserver.ErrNotFound):
			t.fail(what + " failed: it does not exist")
		default:
			t.fail(what + " failed with an API error")
		}
		t.calling = false
		t.advance()
		return nil
	}
	return func() bool {
		if !done {
			if t.calling = true; request.Sent != nil {
				request.Sent()
			}
			t.call.Send(&t.bucket, &request)
		}
		return done
	}
}

func (t *topology) create(index int) step {
	request := controller.Call(apiserver.Create, apiserver.Pods).Serving(func(store *apiserver.Store) error { return store.CreatePod(t.slots[index].pod) })
	request.Sent = func() { t.Waits.Work(t.slots[index].pod, record.StageCreate, record.CauseAPILatency) }
	return t.calls(fmt.Sprintf("creating pod %d", index), request, func() {
		t.slots[index].created = true
		t.current.row.Deployed++
	})
}

// remove returns the steps that delete the pods of some slots, in one call for each.
func (t *topology) remove(indexes []int, reason string) []step {
	row := t.current.row
	row.ToRemove = len(indexes)
	return each(indexes, func(index int) step {
		s := t.slots[index]
		return t.calls(fmt.Sprintf("deleting pod %d", index), deletion(reason, s), func() {
			s.lost = true
			row.Removed++
		})
	})
}

func deletion(reason string, slots ...*slot) controller.Request {
	return controller.Call(apiserver.Delete, apiserver.Pods).Serving(func(store *apiserver.Store) error {
		for _, s := range slots {
			_ = store.DeletePod(s.pod, reason) // it can only fail by being gone already
		}
		return nil
	})
}

// awaitGone waits until a slot's name is free.
func (t *topology) awaitGone(index int) step {
	return func() bool {
		s := t.slots[index]
		t.current.row.Reason = waitingFor(t.current, "pod %d to go", index)
		return s == nil || !s.exists()
	}
}

// awaitRunning waits for a new pod, and fails the action if that is lost first.
func (t *topology) awaitRunning(index int) step {
	return func() bool {
		s := t.slots[index]
		t.current.row.Reason = waitingFor(t.current, "pod %d to run", index)
		if s.lost {
			t.fail(fmt.Sprintf("pod %d was lost", index))
			t.advance()
		}
		return s.running && !s.lost
	}
}

// waitingFor is the reason that a row shows if the run ends now. That of a failure stays.
func waitingFor(a *action, format string, index int) string {
	if a.outcome != record.ActionDone {
		return a.row.Reason
	}
	return "waiting for " + fmt.Sprintf(format, index)
}
