// Package ttl is the TTL-after-finished controller: it deletes finished Jobs when their time is up.
//
// Follows pkg/controller/ttlafterfinished, v1.37.
package ttl

import (
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// cleaner's keys are names, as in Kubernetes, so a key may outlive its Job and meet another.
type cleaner struct {
	*controller.Controller[state.JobKey]
	cache map[state.JobKey]state.JobStatus // only Jobs that await clean-up
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller) actor.Hooks {
	c := &cleaner{cache: map[state.JobKey]state.JobStatus{}}
	c.Controller = controller.New(env, "ttl", config, controller.DefaultRetry(), c.sync)
	c.HoldsUp(record.CauseTTLController)
	env.API.WatchJobs("ttl",
		apiserver.JobFinished|apiserver.JobTTLChanged|apiserver.JobDeleting|apiserver.JobDeleted, c.jobChanged)
	return actor.Hooks{}
}

func awaitsCleanup(status state.JobStatus) bool {
	return status.Expiry() != engine.Never && !status.Deleting
}

func (c *cleaner) jobChanged(ev apiserver.JobEvent) {
	if key := ev.Spec.Key; ev.Change != apiserver.JobDeleted && awaitsCleanup(ev.Status) {
		c.cache[key] = ev.Status
		c.Queue.Add(key)
	} else {
		delete(c.cache, key)
		c.Queue.CancelDelay(key)
	}
}

// expired reports whether a Job is due. If it will be later, its key is queued for exactly then.
func (c *cleaner) expired(key state.JobKey, status state.JobStatus) bool {
	if !awaitsCleanup(status) {
		return false
	}
	left := status.Expiry().Sub(c.Engine.Now())
	if left > 0 {
		c.Queue.AddAfter(key, left)
	}
	return left <= 0
}

func (c *cleaner) sync(key state.JobKey, plan *controller.Plan) {
	if !c.expired(key, c.cache[key]) {
		return
	}
	// The cache may be stale, and the TTL may have changed, so the live Job has the last word.
	var ref state.JobRef
	var live state.JobStatus
	get := controller.Call(apiserver.Get, apiserver.Jobs).Serving(func(store *apiserver.Store) (err error) {
		ref, live, err = store.GetJob(key)
		return err
	})
	plan.Then(get).Next = func(plan *controller.Plan) {
		if !c.expired(key, live) {
			return
		}
		remove := controller.Call(apiserver.Delete, apiserver.Jobs).Serving(func(store *apiserver.Store) error {
			return store.CleanUpJob(key, ref, live.Expiry())
		})
		remove.Done = func(err error) error { return err } // even a Job that has gone is retried
		plan.Then(remove)
	}
}
