package job

import (
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// sync makes the calls of the real controller, in its order: pods, then the
// finalizers of those that ended, with a status update before and after.
func (c *jobs) sync(ref state.JobRef, plan *controller.Plan) {
	j, now := c.job(ref), c.Engine.Now()
	if j == nil {
		return
	}
	if j.started == engine.Never {
		j.started = now
	}
	j.outcome, j.reason = c.outcome(j)
	update := apiserver.JobUpdate{Started: j.started, Finished: now, Outcome: j.outcome, Reason: j.reason}

	if update.Outcome == record.Unfinished {
		if j.ActiveDeadline > 0 {
			c.Queue.AddAfter(ref, j.started.Add(j.ActiveDeadline).Sub(now))
		}
		plan.SlowStart(c.creations(j))
	} else {
		c.abandonWanted(j, update.Reason)
		var deletions []controller.Request
		for _, pod := range j.created {
			if active := c.pods.Get(pod) != nil; active {
				deletions = append(deletions, controller.DeletePod(pod, update.Reason))
			}
		}
		plan.Then(deletions...)
	}
	if j.uncounted > 0 {
		removeFinalizer := controller.Call(apiserver.Patch, apiserver.Pods).OnSuccess(func() { j.uncounted-- })
		plan.Then(controller.Call(apiserver.Update, apiserver.Jobs)).Repeat(removeFinalizer, j.uncounted)
	}
	if !plan.IsEmpty() {
		j.changes++
	}
	if j.written < j.changes || update.Outcome != record.Unfinished {
		plan.Then(c.statusUpdate(j, update))
	}
}

func (c *jobs) creations(j *job) []controller.Request {
	if c.backoffOver.Pending(j.backoff) {
		return nil
	}
	wanted := j.wanted
	if len(wanted) > controller.MaxCreatesPerSync {
		wanted = wanted[:controller.MaxCreatesPerSync]
		c.Queue.Add(j.ref)
	}
	requests := c.requests[:0]
	for _, ref := range wanted {
		requests = append(requests, controller.CreatePod(c.Waits, ref, nil, record.CauseJobController, func() {
			c.Events.Record()
			j.podCreated(ref)
		}))
	}
	c.requests = requests
	return requests
}

func (c *jobs) statusUpdate(j *job, update apiserver.JobUpdate) controller.Request {
	changes := j.changes
	return controller.Call(apiserver.Update, apiserver.Jobs).
		Serving(func(store *apiserver.Store) error { return store.UpdateJob(j.ref, update) }).
		OnSuccess(func() {
			j.written = changes
			if update.Outcome != record.Unfinished {
				c.Events.Record()
				c.forget(j.ref, update.Reason)
			}
		})
}
