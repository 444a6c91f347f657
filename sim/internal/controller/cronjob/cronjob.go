// Package cronjob is the CronJob controller: it creates Jobs on schedule, and trims their history.
//
// Follows pkg/controller/cronjob/cronjob_controllerv2.go, v1.37.
package cronjob

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type cronJob struct {
	*workload.CronJob
	timer engine.Event
	// due counts the times that have come, and served those that need no Job any more.
	due, served int
	// jobs has a list for each outcome, oldest first.
	jobs [record.Failed + 1][]job
}

type job struct {
	ref   state.JobRef
	index int
}

type cronJobs struct {
	*controller.Controller[cluster.SetID]
	all  map[cluster.SetID]*cronJob
	tick *engine.Action[cluster.SetID]
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	specs := map[cluster.SetID]*workload.CronJob{}
	for _, spec := range work.CronJobs {
		specs[spec.ID] = spec
	}
	c := &cronJobs{all: map[cluster.SetID]*cronJob{}}
	c.Controller = controller.New(env, "cronjob", config, controller.DefaultRetry(), c.sync)
	c.tick = engine.NewAction(env.Engine, func(id cluster.SetID) {
		c.all[id].due++
		c.bookNextFiring(id, c.Engine.Now())
		c.Queue.Add(id)
	}, engine.Driving)
	env.API.WatchSets("cronjob", func(ev apiserver.SetEvent) {
		switch spec, isCronJob := specs[ev.Set]; {
		case !isCronJob:
		case ev.Deleted:
			c.tick.Cancel(&c.all[ev.Set].timer)
			delete(c.all, ev.Set)
		default:
			c.all[ev.Set] = &cronJob{CronJob: spec}
			c.bookNextFiring(ev.Set, ev.At)
		}
	})
	env.API.WatchJobs("cronjob",
		apiserver.JobCreated|apiserver.JobFinished|apiserver.JobDeleting|apiserver.JobDeleted, c.jobChanged)
	return actor.Hooks{}
}

func (c *cronJobs) bookNextFiring(id cluster.SetID, after engine.Time) {
	cj := c.all[id]
	if next, more := cj.Schedule.Next(after.Sub(0)); more && (cj.MaxFirings == nil || cj.due < *cj.MaxFirings) {
		cj.timer = c.tick.At(max(c.Engine.Now(), engine.Time(next)), id)
	}
}

func byIndex(j job, index int) int { return cmp.Compare(j.index, index) }

// record puts a Job in an outcome's list.
func (cj *cronJob) record(j job, outcome record.Outcome) {
	i, _ := slices.BinarySearchFunc(cj.jobs[outcome], j.index, byIndex)
	cj.jobs[outcome] = slices.Insert(cj.jobs[outcome], i, j)
}

func (cj *cronJob) drop(j job) {
	for outcome, jobs := range cj.jobs {
		if i, found := slices.BinarySearchFunc(jobs, j.index, byIndex); found {
			cj.jobs[outcome] = slices.Delete(jobs, i, i+1)
		}
	}
}

func (c *cronJobs) jobChanged(ev apiserver.JobEvent) {
	cj := c.all[ev.Spec.Key.Set]
	if cj == nil {
		return
	}
	j := job{ev.Job, int(ev.Spec.Key.Index)}
	cj.drop(j)
	if ev.Change == apiserver.JobCreated || ev.Change == apiserver.JobFinished {
		cj.record(j, ev.Status.Outcome)
	}
	c.Queue.Add(ev.Spec.Key.Set)
}

func (c *cronJobs) sync(id cluster.SetID, plan *controller.Plan) {
	cj := c.all[id]
	if cj == nil {
		return
	}
	// Of the times that were missed, only the latest gets a Job. Under Forbid it waits for the running one.
	active := len(cj.jobs[record.Unfinished]) > 0
	create := cj.served < cj.due && (!active || !cj.Forbid)

	keep := [...]int{record.Complete: cj.SuccessfulJobsHistoryLimit, record.Failed: cj.FailedJobsHistoryLimit}
	if !create || !cj.Replace {
		keep[record.Unfinished] = len(cj.jobs[record.Unfinished])
	}
	for outcome, jobs := range cj.jobs {
		for _, j := range jobs[:max(0, len(jobs)-keep[outcome])] {
			plan.Then(
				controller.Call(apiserver.Delete, apiserver.Jobs).
					Serving(func(store *apiserver.Store) error { return store.DeleteJob(j.ref) }),
			)
		}
	}
	if create {
		plan.Then(c.creation(id, cj))
	}
	if !plan.IsEmpty() {
		plan.Then(controller.Call(apiserver.Update, "cronjobs"))
	}
}

func (c *cronJobs) creation(id cluster.SetID, cj *cronJob) controller.Request {
	due := cj.due
	var ref state.JobRef
	return controller.Call(apiserver.Create, apiserver.Jobs).
		Serving(func(store *apiserver.Store) (err error) {
			if !store.HasSet(id) {
				return apiserver.ErrNotFound
			}
			ref, err = store.CreateJob(cj.Job(due - 1))
			return err
		}).
		OnSuccess(func() {
			cj.served = due
			cj.record(job{ref, due - 1}, record.Unfinished)
			c.Events.Record()
		})
}
