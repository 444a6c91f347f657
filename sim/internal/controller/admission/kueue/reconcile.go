package kueue

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// This file follows pkg/controller/jobframework/reconciler.go and pkg/controller/jobs/job.

// reconciled is what the worker for a Job has written or heard of.
type reconciled struct {
	hasWorkload, isFinalized bool
	// podsWritten is the Workload's pods, less those that are reclaimable.
	podsWritten int
	// grant is set while the Workload is admitted, and mustStop while it is evicted too.
	grant    *state.Grant
	mustStop bool
	// isResumed is set while the Job may have pods.
	isResumed bool
}

// reconcile takes one step for a Job. Each write comes back through a watch, which leads to the next.
func (k *kueue) reconcile(j *job, plan *controller.Plan) {
	switch {
	case j.isOver:
		k.finish(j, plan)
	case !j.hasWorkload:
		k.createWorkload(j, plan)
	case j.podsNeeded() != j.podsWritten:
		k.reclaimPods(j, plan)
	case k.config.PodsReady.Timeout > 0 && j.trueCondition() != j.condition:
		k.writeCondition(j, plan)
	case j.grant == nil:
	case j.mustStop && j.isResumed:
		k.stop(j, plan)
	case j.mustStop && j.status.Pods.Active == 0: // Its pods may still be stopping.
		k.clearAdmission(j, plan)
	case !j.mustStop && !j.isResumed:
		k.resume(j, plan)
	}
}

func (k *kueue) createWorkload(j *job, plan *controller.Plan) {
	create := controller.Call(apiserver.Create, apiserver.Workloads).OnSuccess(func() {
		j.hasWorkload = true
		j.created = k.Engine.Now().Truncate(time.Second)
		j.Since = j.created
		k.record(1) // CreatedWorkload
		k.tell(j, "created", func() {
			j.isKnown = true
			k.offer(j)
		})
	})
	create.Sent = func() { k.heldFor(j, record.CauseAPILatency) }
	plan.Then(create)
}

// parallelism is that of the Job's spec, which a partial admission lowers.
func (j *job) parallelism() int {
	if j.MinPods > 0 && j.isResumed {
		return j.grant.Pods
	}
	return j.spec.Parallelism
}

// podsNeeded leaves out the pods that have succeeded and need no successor.
func (j *job) podsNeeded() int {
	all, succeeded := j.spec.PodsAtOnce(0), int(j.status.Pods.Succeeded)
	if succeeded == 0 || j.parallelism() <= 1 {
		return all
	}
	completions := j.spec.Completions
	if j.spec.IsWorkQueue {
		completions = j.parallelism()
	}
	reclaimable := max(0, j.parallelism()-max(0, completions-succeeded))
	return max(0, all-reclaimable)
}

func (k *kueue) reclaimPods(j *job, plan *controller.Plan) {
	pods := j.podsNeeded()
	plan.Then(patchWorkload().OnSuccess(func() {
		j.podsWritten = pods
		k.tell(j, "has reclaimable pods", func() {
			k.scheduler.Resize(&j.Workload, pods)
			if j.IsAdmitted() {
				k.wakeSoon(j.Queue)
			}
			k.poke()
		})
	}))
}

func (k *kueue) resume(j *job, plan *controller.Plan) {
	grant := *j.grant
	resume := changeJob(func(store *apiserver.Store) error { return store.AdmitJob(j.Job, grant) }).OnSuccess(func() {
		j.isResumed = true
		k.record(1) // Started
		k.Queue.Add(j)
	})
	resume.Sent = func() { k.heldFor(j, record.CauseAPILatency) }
	plan.Then(resume)
}

// stop suspends the Job, clears its start time, and takes the flavors' labels off it.
func (k *kueue) stop(j *job, plan *controller.Plan) {
	k.heldFor(j, record.CauseQuota)
	suspend := changeJob(func(store *apiserver.Store) error { return store.EvictJob(j.Job) }).OnSuccess(func() {
		j.isResumed = false
		k.record(1) // Stopped
		k.Queue.Add(j)
	})
	plan.Then(suspend).Then(patchJob()).Then(patchJob())
}

// clearAdmission also makes the patches with which each look at an evicted Job takes the labels off again.
func (k *kueue) clearAdmission(j *job, plan *controller.Plan) {
	plan.Then(patchJob()).Then(patchWorkload().OnSuccess(func() {
		j.grant = nil
		j.mustStop = false
		k.tell(j, "has lost its quota", func() {
			k.release(j)
			k.countEviction(j)
			k.backOff(j)
			k.offer(j)
		})
	}))
	plan.Then(patchJob()).Then(patchJob())
}

func (k *kueue) finish(j *job, plan *controller.Plan) {
	switch {
	case j.isFinalized:
	case !j.hasWorkload:
		k.forget(j)
	default:
		if k.jobs[j.Job] == j { // Otherwise it was deleted, and its quota went with it.
			plan.Then(patchWorkload().OnSuccess(func() { k.tell(j, "finished", func() { k.forget(j) }) }))
		}
		plan.Then(controller.Call(apiserver.Update, apiserver.Workloads).OnSuccess(func() {
			j.isFinalized = true
			k.record(3) // FinishedWorkload, at each of three looks at the Job.
		}))
	}
}

type flavoredClass struct {
	class    *cluster.Class
	template *cluster.Template
}

// grantFor returns what a Workload that has just got its quota gives its Job.
func (k *kueue) grantFor(j *job) *state.Grant {
	grant := &state.Grant{Pods: j.spec.PodsAtOnce(0)}
	if j.MinPods > 0 {
		grant.Pods = max(1, j.GrantedPods)
	}
	var flavors []*workload.Flavor
	for _, amount := range j.Usage {
		if flavor := k.scheduler.Flavor(amount.Cell); flavor.Steers() && !slices.Contains(flavors, flavor) {
			flavors = append(flavors, flavor)
		}
	}
	if flavors == nil {
		return grant
	}
	// The scheduler's caches are by class, so Jobs that are alike must share one.
	key := flavoredClass{j.class, k.config.Flavored[workload.WithFlavors(j.class.Template, flavors)]}
	if k.classes[key] == nil {
		k.classes[key] = new(*j.class)
		k.classes[key].Template = key.template
	}
	grant.Class = k.classes[key]
	return grant
}
