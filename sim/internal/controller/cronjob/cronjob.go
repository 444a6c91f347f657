// Package cronjob is the CronJob controller: it creates Jobs on schedule, and trims their history.
//
// Follows pkg/controller/cronjob/cronjob_controllerv2.go, v1.37.
package cronjob

import (
	"cmp"
	"slices"
	"time"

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

// nextScheduleDelta is how long after each time on the schedule the controller looks.
const nextScheduleDelta = 100 * time.Millisecond

type cronJob struct {
	*workload.CronJob
	exists, isSuspended bool
	timer               engine.Event
	// due counts the times that have come, and served those that need no Job any more.
	due, served int
	// lastDue is the latest of those times, and nextDue the one that timer stands for.
	lastDue, nextDue engine.Time
	// lastServed is the time of its latest Job on the schedule, or else that of its own creation.
	lastServed engine.Time
	// jobs has a list for each outcome, oldest first.
	jobs [record.Failed + 1][]job
	// completed and missing count the Jobs that its status still lists as active, though they have finished or gone.
	completed, missing int
}

type job struct {
	ref   state.JobRef
	index uint32
}

type cronJobs struct {
	*controller.Controller[cluster.SetID]
	all  map[cluster.SetID]*cronJob
	tick *engine.Action[*cronJob]
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	c := &cronJobs{all: map[cluster.SetID]*cronJob{}}
	for _, spec := range work.CronJobs {
		c.all[spec.ID] = &cronJob{CronJob: spec}
	}
	c.Controller = controller.New(env, "cronjob", config, controller.DefaultRetry(), c.sync)
	c.tick = engine.NewAction(env.Engine, func(cj *cronJob) {
		cj.due++
		cj.lastDue = cj.nextDue
		c.bookNextFiring(cj, cj.lastDue)
		c.Queue.Add(cj.ID)
	}, engine.Driving)
	env.API.WatchSets("cronjob", c.cronJobChanged)
	env.API.WatchJobs("cronjob",
		apiserver.JobCreated|apiserver.JobFinished|apiserver.JobDeleting|apiserver.JobDeleted, c.jobChanged)
	return actor.Hooks{HasMoreDue: c.tick.HasPending}
}

func (c *cronJobs) cronJobChanged(ev apiserver.SetEvent) {
	cj := c.all[ev.Set]
	switch {
	case cj == nil:
		return
	case ev.Deleted:
		c.tick.Cancel(&cj.timer)
	case !cj.exists:
		cj.lastServed = ev.At
		c.bookNextFiring(cj, ev.At)
	}
	cj.exists = !ev.Deleted
	cj.isSuspended = ev.Suspended
	c.Queue.Add(cj.ID)
}

func (c *cronJobs) bookNextFiring(cj *cronJob, after engine.Time) {
	if next, more := cj.Schedule.Next(after.Sub(0)); more && (cj.MaxFirings == nil || cj.due < *cj.MaxFirings) {
		cj.nextDue = engine.Time(next)
		cj.timer = c.tick.At(max(c.Engine.Now(), cj.nextDue.Add(nextScheduleDelta)), cj)
	}
}

func byIndex(j job, index uint32) int { return cmp.Compare(j.index, index) }

// record puts a Job in an outcome's list.
func (cj *cronJob) record(j job, outcome record.Outcome) {
	i, _ := slices.BinarySearchFunc(cj.jobs[outcome], j.index, byIndex)
	cj.jobs[outcome] = slices.Insert(cj.jobs[outcome], i, j)
}

// drop takes a Job out of its list, and reports whether it was active.
func (cj *cronJob) drop(j job) (wasActive bool) {
	for outcome, jobs := range cj.jobs {
		if i, found := slices.BinarySearchFunc(jobs, j.index, byIndex); found {
			cj.jobs[outcome] = slices.Delete(jobs, i, i+1)
			return record.Outcome(outcome) == record.Unfinished
		}
	}
	return false
}

func (c *cronJobs) jobChanged(ev apiserver.JobEvent) {
	cj := c.all[ev.Spec.Key.Set]
	if cj == nil {
		return
	}
	j := job{ev.Job, ev.Spec.Key.Index}
	wasActive := cj.drop(j)
	if ev.Change == apiserver.JobCreated || ev.Change == apiserver.JobFinished {
		cj.record(j, ev.Status.Outcome)
	}
	switch {
	case wasActive && ev.Change == apiserver.JobFinished:
		cj.completed++
	case wasActive && ev.Change == apiserver.JobDeleted:
		cj.missing++
	}
	c.Queue.Add(cj.ID)
}

// sync costs 7 calls for each firing: to create the Job and to see it finish, an Event and a status update each,
// beside the creation itself. Deleting an old Job takes a call and an Event.
func (c *cronJobs) sync(id cluster.SetID, plan *controller.Plan) {
	cj := c.all[id]
	if !cj.exists {
		return
	}
	c.trim(cj, record.Complete, cj.SuccessfulJobsHistoryLimit, plan)
	c.trim(cj, record.Failed, cj.FailedJobsHistoryLimit, plan)
	ended := cj.completed + cj.missing
	for range ended {
		c.Events.Record()
	}
	plan.Repeat(controller.Call(apiserver.Get, apiserver.Jobs), cj.missing)
	cj.completed = 0
	cj.missing = 0

	switch active := len(cj.jobs[record.Unfinished]); {
	case !c.isDue(cj):
	case cj.Forbid && active > 0:
		c.Events.Record()
	case cj.Replace:
		plan.Repeat(controller.Call(apiserver.Get, apiserver.Jobs), active)
		c.trim(cj, record.Unfinished, 0, plan)
		fallthrough
	default:
		plan.Then(c.creation(cj))
	}
	if !plan.IsEmpty() || ended > 0 {
		plan.Then(controller.Call(apiserver.Update, "cronjobs"))
	}
}

// isDue reports whether a Job should be started. Of the times that were missed, only the latest can get one.
func (c *cronJobs) isDue(cj *cronJob) bool {
	if cj.served == cj.due || cj.isSuspended {
		return false
	}
	now := c.Engine.Now().Sub(0)
	from := cj.lastServed.Sub(0)
	if cj.StartingDeadline != nil {
		from = max(from, now-*cj.StartingDeadline)
	}
	// The real controller skips ahead by the gap between the first two missed times. On an uneven schedule it can
	// overshoot the latest, and then starts nothing. Follows mostRecentScheduleTime in utils.go.
	first, _ := cj.Schedule.Next(from)
	if second, more := cj.Schedule.Next(first); more && second <= now {
		gap := second - first
		from = first + (now - first).Truncate(gap) - gap
	}
	return cj.lastDue.Sub(0) > from
}

// trim deletes all but the newest Jobs of an outcome.
func (c *cronJobs) trim(cj *cronJob, outcome record.Outcome, keep int, plan *controller.Plan) {
	jobs := cj.jobs[outcome]
	for _, j := range jobs[:max(0, len(jobs)-keep)] {
		plan.Then(controller.Call(apiserver.Delete, apiserver.Jobs).
			Serving(func(store *apiserver.Store) error { return store.DeleteJob(j.ref) }).
			OnSuccess(func() {
				cj.drop(j)
				c.Events.Record()
			}))
	}
}

func (c *cronJobs) creation(cj *cronJob) controller.Request {
	due, dueAt := cj.due, cj.lastDue
	spec := cj.Job(due - 1)
	var ref state.JobRef
	return controller.Call(apiserver.Create, apiserver.Jobs).
		Serving(func(store *apiserver.Store) (err error) {
			if !store.HasSet(cj.ID) {
				return apiserver.ErrNotFound
			}
			ref, err = store.CreateJob(spec)
			return err
		}).
		OnSuccess(func() {
			cj.served = due
			cj.lastServed = dueAt
			cj.record(job{ref, spec.Key.Index}, record.Unfinished)
			c.Events.Record()
		})
}
