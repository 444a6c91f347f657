package job

import (
	"slices"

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
	if j.started == engine.Never && !j.isSuspended && !j.isHeld() {
		j.started = now
	}
	if j.isRestarting && j.active+j.terminating == 0 {
		j.isRestarting = false
		if !c.backoffOver.Pending(j.timer) {
			c.chargeWanted(j, record.CauseJobController)
		}
	}
	if j.isHeld() { // A call that was under way when it lost its admission may have failed since, and changed the charge.
		c.chargeWanted(j, record.CauseJobController)
	}
	j.lastSuccess = engine.Never
	j.outcome, j.reason = c.outcome(j)
	finalizers := j.uncounted
	switch surplus := j.active - j.mayBeActive(); {
	case j.outcome != record.Unfinished:
		c.abandonWanted(j, j.reason)
		plan.Then(c.deletions(j, j.active, j.reason)...)
		finalizers += j.active
	case surplus > 0:
		// A pod that loses its finalizer first is never counted as failed.
		surplus = min(surplus, controller.MaxCreatesPerSync)
		plan.Repeat(controller.Call(apiserver.Patch, apiserver.Pods), surplus).Then(c.deletions(j, surplus, j.whyFewer())...)
	default:
		plan.SlowStart(c.creations(j))
		if c.API.HasQuotas() {
			plan.Refused = func(refusal apiserver.Refusal) { c.holdWanted(j, refusal) }
		}
	}
	if deadline := j.deadline(); j.outcome == record.Unfinished && deadline != engine.Forever {
		c.Queue.AddAfter(ref, deadline.Sub(now))
	}
	update := apiserver.JobUpdate{Started: j.started, Finished: now}
	if j.active+j.terminating == 0 { // A Job is finished only once its pods have stopped.
		update.Outcome = j.outcome
		update.Reason = j.reason
	}
	if finalizers > 0 {
		removeFinalizer := controller.Call(apiserver.Patch, apiserver.Pods).OnSuccess(func() { j.uncounted-- })
		// An indexed Job notes a success by its index, and has nothing more to write once the finalizer is off.
		if j.IsIndexed && j.streak == 0 && j.outcome == record.Unfinished {
			plan.Then(c.statusUpdate(j, update)).Repeat(removeFinalizer, finalizers)
			return
		}
		plan.Then(controller.Call(apiserver.Update, apiserver.Jobs)).Repeat(removeFinalizer, finalizers)
	}
	isStale := j.written < j.changes || update.Outcome != record.Unfinished
	if j.refusal != nil && !isStale && finalizers == 0 && !plan.IsEmpty() && j.active < j.mayBeActive() {
		status := c.statusUpdate(j, update)
		status.NeedsNewPod = true // A try that is refused again changes nothing.
		plan.Then(status)
		return
	}
	if !plan.IsEmpty() {
		j.changes++
	}
	if isStale || j.written < j.changes {
		plan.Then(c.statusUpdate(j, update))
	}
}

func (c *jobs) holdWanted(j *job, refusal apiserver.Refusal) {
	if j.refusal != refusal && !c.backoffOver.Pending(j.timer) {
		j.refusal = refusal
		c.chargeWanted(j, record.CauseJobController)
	}
}

func (j *job) whyFewer() string {
	switch {
	case j.isSuspended:
		return suspended
	case j.isHeld():
		return evicted
	case j.isRestarting:
		return restarted
	}
	return "ScaledDown"
}

// deletions returns the calls that delete the n youngest of a Job's active pods.
func (c *jobs) deletions(j *job, n int, reason string) []controller.Request {
	if n == 0 {
		return nil
	}
	isActive := func(ref state.PodRef) bool {
		p := c.pods.Get(ref)
		return p != nil && !p.isTerminating
	}
	j.created = slices.DeleteFunc(j.created, func(ref state.PodRef) bool { return !isActive(ref) })
	var requests []controller.Request
	for _, ref := range j.created[len(j.created)-n:] {
		c.pods.Get(ref).isDismissed = j.outcome == record.Unfinished
		requests = append(requests, controller.DeletePod(ref, reason).OnSuccess(func() {
			if !isActive(ref) || c.job(j.ref) == nil {
				return
			}
			p := c.pods.Get(ref)
			p.isTerminating = true
			j.setReady(p, false)
			j.active--
			j.terminating++
			if j.outcome != record.Unfinished {
				j.uncounted++
			}
			j.retry(p.attempt)
			c.Events.Record()
			c.wantEnough(j, c.Engine.Now()) // It may have been resumed meanwhile.
		}))
	}
	return requests
}

func (c *jobs) creations(j *job) []controller.Request {
	if c.backoffOver.Pending(j.timer) {
		return nil
	}
	wanted := j.wanted[:max(0, min(len(j.wanted), j.mayBeActive()-j.active))]
	hasMore := len(wanted) > controller.MaxCreatesPerSync
	if hasMore {
		wanted = wanted[:controller.MaxCreatesPerSync]
	}
	if hasMore && j.refusal == nil {
		c.Queue.Add(j.ref)
	}
	requests := c.requests[:0]
	for _, ref := range wanted {
		if j.grant != nil {
			c.applyGrant(j, ref)
		}
		requests = append(requests, controller.CreatePod(c.Waits, ref, nil, record.CauseJobController, func() {
			c.Events.Record()
			j.podCreated(ref)
		}))
	}
	if last := len(requests) - 1; last >= 0 && j.refusal != nil {
		requests[last] = requests[last].OnSuccess(func() {
			j.refusal = nil
			if hasMore {
				c.Queue.Add(j.ref)
			}
		})
	}
	c.requests = requests
	return requests
}

// applyGrant sends a wanted pod to the nodes of the flavors that its Job has now.
func (c *jobs) applyGrant(j *job, ref state.PodRef) {
	spec := *c.API.PodSpec(ref)
	spec.Class = j.grant.Class
	if spec.Class == nil {
		spec.Class = j.Class()
	}
	c.API.Direct().RespecifyPod(ref, spec)
}

func (c *jobs) statusUpdate(j *job, update apiserver.JobUpdate) controller.Request {
	changes := j.changes
	return controller.Call(apiserver.Update, apiserver.Jobs).
		Serving(func(store *apiserver.Store) error {
			update.Pods = state.PodCounts{Active: int32(j.active), Ready: int32(j.ready), Succeeded: int32(j.succeeded)}
			return store.UpdateJob(j.ref, update)
		}).
		OnSuccess(func() {
			j.written = changes
			// The controller hears of its own write, which begins a batch. That sync is played only if an event joins it.
			c.joinBatch(j)
			if update.Outcome != record.Unfinished {
				c.Events.Record()
				c.forget(j.ref, update.Reason)
			}
		})
}
