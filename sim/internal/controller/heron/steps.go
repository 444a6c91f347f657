package heron

import (
	"errors"
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// action is a list of steps that is being worked through.
type action struct {
	row   *record.TopologyAction
	steps []step
	// undo returns the steps that follow a failure. It is nil if there is no rollback.
	undo func() []step
	// retriesCalls is set once a failed call must be retried, because there is no rollback left to fall back on.
	retriesCalls bool
	retries      int
	// outcome is what the row gets once the steps run out.
	outcome         record.ActionOutcome
	deadline, retry engine.Event
}

// step reports whether it is over. If not, it is called again after the next answer or watch event.
type step func() (over bool)

// do returns a step that is over at once.
func do(work func()) step {
	return func() bool {
		work()
		return true
	}
}

// each returns a step for each index.
func each(indexes []int, stepFor func(int) step) (steps []step) {
	for _, index := range indexes {
		steps = append(steps, stepFor(index))
	}
	return steps
}

// advance works through the steps of the current action until one has to wait.
func (t *topology) advance() {
	if t.pendingKill != nil && !t.calling {
		t.beginKill()
	}
	for t.current != nil && !t.calling && !t.timer.Pending(t.current.retry) {
		a := t.current
		if len(a.steps) == 0 {
			t.finish(a.outcome)
			return
		}
		over := a.steps[0]()
		if !over {
			return
		}
		a.steps = a.steps[1:]
	}
}

func (t *topology) finish(outcome record.ActionOutcome) {
	a := t.current
	t.timer.Cancel(&a.deadline)
	t.timer.Cancel(&a.retry)
	a.row.Outcome = outcome
	a.row.Finished = record.Time(t.Engine.Now())
	t.current = nil
	if outcome == record.ActionDone {
		a.row.Reason = ""
	}
	t.describePlan(a.row)
}

// waitReason is why a wanted pod is not being created.
type waitReason string

func (s waitReason) String() string { return string(s) }

// explainUncreated gives a reason to the pods that were not created. They stay wanted, which is
// what keeps the rest of a gang from starting.
func (t *topology) explainUncreated() {
	for _, index := range t.slotsWhere(func(_ int, s *slot) bool { return !s.created }) {
		t.Waits.Wait(t.slots[index].pod, record.StageCreate, record.CauseWorkloadPolicy)
		t.Waits.Explain(t.slots[index].pod, waitReason("never created, since an action on its topology failed"))
	}
}

// fail replaces the remaining steps with the rollback, if there is one.
func (t *topology) fail(why string) {
	a := t.current
	t.timer.Cancel(&a.deadline)
	t.timer.Cancel(&a.retry)
	a.row.Reason = why
	a.steps = nil
	a.outcome = record.ActionFailed
	t.explainUncreated()
	if a.undo != nil {
		a.steps = a.undo()
		a.undo = nil
		a.outcome = record.ActionRolledBack
		a.retriesCalls = true
	}
}

// callStep returns the step that makes a call, and fails the action if that fails.
func (t *topology) callStep(what string, request controller.Request, succeeded func()) step {
	done := false
	request.Done = func(err error) error {
		_, isRefused := errors.AsType[apiserver.Refusal](err)
		switch a := t.current; {
		case isRefused:
			t.fail(what + " failed: " + err.Error())
		case err == nil:
			done = true
			a.retries = 0
			succeeded()
		case a.retriesCalls:
			a.retries++
			backoff := engine.Backoff{First: time.Second, Max: time.Minute}
			a.retry = t.timer.After(backoff.After(a.retries), t.advance)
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
			t.calling = true
			t.creating = state.PodRef{}
			if request.Sent != nil {
				request.Sent()
			}
			request.Pod = t.creating
			t.call.Send(&t.bucket, &request)
		}
		return done
	}
}

// readMaster returns the step that reads the master's pod, which Heron takes as the template for new ones.
func (t *topology) readMaster() step {
	pod := t.slots[master].pod
	request := controller.Call(apiserver.Get, apiserver.Pods).Serving(func(store *apiserver.Store) error {
		return store.GetPod(pod)
	})
	return t.callStep("reading pod 0, which new pods copy,", request, func() {})
}

// create returns the step that creates the pod of a slot.
func (t *topology) create(index int) step {
	request := controller.Call(apiserver.Create, apiserver.Pods).Serving(func(store *apiserver.Store) error {
		return store.CreatePod(t.slots[index].pod)
	})
	request.Sent = func() {
		t.creating = t.slots[index].pod
		t.Waits.Work(t.creating, record.StageCreate, record.CauseAPILatency)
	}
	return t.callStep(fmt.Sprintf("creating pod %d", index), request, func() {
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
		return t.callStep(fmt.Sprintf("deleting pod %d", index), deletion(reason, s), func() {
			s.lost = true
			row.Removed++
		})
	})
}

// deletion returns one call that deletes the pods of some slots.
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
		if a := t.current; a.outcome == record.ActionDone { // An action that has failed keeps its reason.
			a.row.Reason = fmt.Sprintf("waiting for pod %d to go", index)
		}
		return s == nil || !s.exists()
	}
}
