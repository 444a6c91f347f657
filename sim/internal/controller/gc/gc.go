// Package gc is the garbage collector: it deletes the pods of a deleted Job, and
// so their claims, and then lets a Job that was deleted in the foreground go.
//
// Follows pkg/controller/garbagecollector, v1.37.
package gc

import (
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// key is a pod to delete or, with no pod, a Job that is being deleted.
type key struct {
	job state.JobRef
	pod state.PodRef
}

type collector struct {
	*controller.Controller[key]
	owners *state.Map[state.Job, owner]
	claims *state.Column[state.Pod, int] // for each of the Jobs' pods that is still there
}

// owner is the collector's view of a Job. Jobs and pods come by separate watches, so either may be heard of first.
type owner struct {
	pods     []state.PodRef
	podsGone int
	// Once deleting is set, the Job gets no more pods than podsCreated, and all of them must go.
	deleting, gone bool
	podsCreated    int
}

// Start adds the collector to a run.
func Start(env apiserver.Env, config scenario.Controller) actor.Hooks {
	c := &collector{owners: state.NewMap[owner](env.Columns.Jobs), claims: state.NewColumn[int](env.Columns.Pods)}
	c.Controller = controller.New(env, "gc", config, controller.DefaultRetry(), c.sync)
	c.HoldsUp(record.CauseGarbageCollector)
	env.API.WatchJobs("gc", apiserver.JobDeleting|apiserver.JobDeleted, c.jobChanged)
	env.API.WatchPods("gc", apiserver.PodCreated|apiserver.PodDeleted, c.podChanged)
	return actor.Hooks{}
}

func (c *collector) jobChanged(ev apiserver.JobEvent) {
	o := c.owners.Ensure(ev.Job)
	o.deleting = true
	o.gone = ev.Change == apiserver.JobDeleted
	o.podsCreated = ev.PodsCreated
	if len(o.pods) > 0 {
		c.API.PrefetchPod(o.pods[0])
	}
	if o.gone {
		c.queuePods(ev.Job)
	}
	c.review(ev.Job, o, true)
}

func (c *collector) podChanged(ev apiserver.PodEvent) {
	if !ev.Job.IsSet() {
		return
	}
	o := c.owners.Ensure(ev.Job)
	if ev.Change == apiserver.PodDeleted {
		c.claims.Drop(ev.Pod)
		o.podsGone++
		c.review(ev.Job, o, false)
		return
	}
	*c.claims.Reset(ev.Pod) = len(c.API.PodClaims(ev.Pod)) - len(c.API.PodSpec(ev.Pod).Borrowed)
	o.pods = append(o.pods, ev.Pod)
	if o.deleting {
		c.queuePods(ev.Job)
	}
}

// review queues a Job that waits on the collector, and forgets one of which nothing is left.
func (c *collector) review(job state.JobRef, o *owner, news bool) {
	switch empty := o.podsGone == o.podsCreated; {
	case o.gone && empty:
		c.owners.Drop(job)
	case o.deleting && !o.gone && (news || empty):
		c.Queue.Add(key{job: job})
	}
}

func (c *collector) queuePods(job state.JobRef) {
	var pods []state.PodRef
	if o := c.owners.Get(job); o != nil {
		pods, o.pods = o.pods, nil
	}
	for _, pod := range pods {
		c.Queue.Add(key{job, pod})
	}
}

// sync makes the real collector's calls, which checks each object live before it
// acts: 7 for a Job with one pod, and 3 for a Job with none.
func (c *collector) sync(k key, plan *controller.Plan) {
	getJob := controller.Call(apiserver.Get, apiserver.Jobs)
	switch o := c.owners.Get(k.job); {
	case k.pod.IsSet():
		if claims := c.claims.Get(k.pod); claims != nil {
			c.API.Direct().PrefetchHoldings(k.pod)
			plan.Then(controller.Call(apiserver.Get, apiserver.Pods)).Then(getJob)
			plan.Repeat(controller.Call(apiserver.Delete, apiserver.Claims), *claims).
				Then(controller.DeletePod(k.pod, "JobDeleted"))
		}
	case o == nil || o.gone:
	case o.podsGone < o.podsCreated:
		plan.Then(getJob.OnSuccess(func() { c.queuePods(k.job) }))
	default:
		release := controller.Call(apiserver.Patch, apiserver.Jobs).
			Serving(func(store *apiserver.Store) error { return store.ReleaseJob(k.job) })
		plan.Then(getJob).Then(getJob).Then(release)
	}
}
