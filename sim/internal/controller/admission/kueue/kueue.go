// Package kueue is the admission policy kueue: the controllers around the scheduler of package cycle, with their calls.
//
// Follows Kueue v0.19.2. Its Workload objects are not stored, since nobody else reads them.
package kueue

import (
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/cycle"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/measure/queues"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	// jobWorkers is what Kueue's shipped configuration gives the reconciler of Jobs.
	jobWorkers = 5
	// wakeBatch is how long freed quota waits before parked Workloads are tried again.
	wakeBatch = time.Second
)

type kueue struct {
	*controller.Controller[*job]
	config    *workload.Admission
	truth     *state.Cluster
	actors    *actor.List
	ledger    *queues.Ledger
	scheduler *cycle.Scheduler
	// jobs has those that have neither finished nor been deleted.
	jobs    map[state.JobRef]*job
	classes map[flavoredClass]*cluster.Class

	calls
	loop      loop
	podsReady podsReady
	stalls    stalls
	statuses  statuses

	// waking has the roots of the trees for which a wake is due.
	waking map[*quota.Node]bool
	wake   *engine.Action[*quota.Node]
}

// job is Kueue's view of a Job and of its Workload.
type job struct {
	// Workload has no Queue if the Job names none that is known.
	cycle.Workload
	spec    *state.JobSpec
	class   *cluster.Class
	status  state.JobStatus
	created engine.Time
	// isOver is set once it has finished or is being deleted.
	isOver bool
	// isKnown is set once the Workload's creation has been heard of.
	isKnown bool

	reconciled
	readiness
	tries
	// message is the last that was written, if hasMessage. hasStayed is set if it has been a head in each cycle since.
	message               cycle.Message
	hasMessage, hasStayed bool
}

// Start adds Kueue to a run.
func Start(
	env apiserver.Env, c *state.Cluster, actors *actor.List, config *workload.Admission, ledger *queues.Ledger,
) actor.Hooks {
	k := &kueue{
		config:    config,
		truth:     c,
		actors:    actors,
		ledger:    ledger,
		scheduler: cycle.New(config),
		jobs:      map[state.JobRef]*job{},
		classes:   map[flavoredClass]*cluster.Class{},
		waking:    map[*quota.Node]bool{},
	}
	limits := scenario.Controller{Workers: jobWorkers, QPS: config.QPS, Burst: config.Burst}
	k.Controller = controller.New(env, "kueue", limits, controller.DefaultRetry(), k.reconcile)
	k.HoldsUp(record.CauseJobController)
	k.startCalls()
	k.startLoop()
	k.startPodsReady()
	k.startStalls()
	k.startStatuses()
	k.wake = engine.NewAction(env.Engine, k.wakeTree, engine.Background)
	env.Engine.KeepAlive(func() bool { return k.wake.HasPending() && k.scheduler.HasParked() })
	const changes = apiserver.JobCreated | apiserver.JobSuspension | apiserver.JobPodsCounted |
		apiserver.JobFinished | apiserver.JobDeleted
	env.API.WatchJobs("kueue", changes, k.jobChanged)
	return actor.Hooks{WhyHeld: k.whyHeld, Warnings: k.warnings, Check: k.check, AfterEvent: k.noteProgress}
}

func (k *kueue) jobChanged(ev apiserver.JobEvent) {
	if !ev.Spec.NeedsAdmission {
		return
	}
	if ev.Change == apiserver.JobCreated {
		k.add(ev)
	}
	if ev.Change != apiserver.JobPodsCounted {
		k.noteProgress()
	}
	if queue := k.queueOf(ev.Spec); ev.Change == apiserver.JobDeleted && queue != nil {
		k.wakeSoon(queue) // Its Workload goes with it, and Kueue does not ask whether that held any quota.
	}
	j := k.jobs[ev.Job]
	if j == nil {
		return
	}
	j.status = ev.Status
	switch ev.Change {
	case apiserver.JobSuspension:
		k.suspensionChanged(j)
	case apiserver.JobFinished:
		j.isOver = true
	case apiserver.JobDeleted:
		j.isOver = true
		k.forget(j)
		k.workloadChanged(j)
	}
	k.Queue.Add(j)
}

func (k *kueue) queueOf(spec *state.JobSpec) *cycle.Queue {
	if queue := k.config.QueueOf(spec.Queue); queue != nil {
		return k.scheduler.Queues[queue.Index]
	}
	return nil
}

func (k *kueue) add(ev apiserver.JobEvent) {
	class := ev.Spec.Class()
	j := &job{spec: ev.Spec, class: class, Workload: cycle.Workload{
		Job:       ev.Job,
		Queue:     k.queueOf(ev.Spec),
		UID:       ev.UID,
		Priority:  ptr.Deref(ev.Spec.QueuePriority, class.Priority),
		Requests:  k.config.Charge(class),
		Pods:      ev.Spec.PodsAtOnce(0),
		MinPods:   ev.Spec.MinPods,
		Placement: k.scheduler.PlacementOf(class.Spec),
	}}
	j.podsWritten = j.Pods
	k.jobs[ev.Job] = j
	if ev.Status.Grant == nil || j.Queue == nil {
		k.heldFor(j, record.CauseJobController)
		return
	}
	// It was imported with its admission.
	j.reconciled = reconciled{hasWorkload: true, podsWritten: j.Pods, grant: ev.Status.Grant, isResumed: true}
	j.isKnown = true
	k.scheduler.Adopt(&j.Workload, ev.Status.Grant.Pods, ev.Status.Grant.Flavors)
	k.countUnready(j, true)
	k.expectReadiness(j, k.config.PodsReady.Timeout)
}

// suspensionChanged treats a Job that its user suspends as one whose Workload is deactivated.
func (k *kueue) suspensionChanged(j *job) {
	switch {
	case !j.status.Suspended:
		j.isGivenUp = false
		k.offer(j)
	case j.IsWaiting():
		k.scheduler.Remove(&j.Workload)
		k.poke()
	case j.IsAdmitted() && !j.IsEvicted:
		j.MarkEvicted()
		j.mustStop = true
	}
}

// offer puts a Workload in its queue, unless something keeps it out.
func (k *kueue) offer(j *job) {
	if !j.isKnown || j.isOver || j.status.Suspended || j.IsWaiting() || j.IsAdmitted() {
		return
	}
	k.heldFor(j, record.CauseQuota)
	if j.Queue == nil || j.isBackingOff || j.isGivenUp || j.isSetAside {
		return
	}
	k.scheduler.Enqueue(&j.Workload)
	k.poke()
}

// release takes a Workload out of its queue, or gives its quota back.
func (k *kueue) release(j *job) {
	k.countUnready(j, false)
	k.podsReady.timeout.Cancel(&j.timer)
	if j.Queue != nil {
		k.scheduler.Remove(&j.Workload)
		k.wakeSoon(j.Queue)
		k.poke()
	}
}

func (k *kueue) forget(j *job) {
	k.release(j)
	k.podsReady.backoffOver.Cancel(&j.backoff)
	delete(k.jobs, j.Job)
}

func (k *kueue) wakeSoon(queue *cycle.Queue) {
	if root := queue.Quota.Root; !k.waking[root] {
		k.waking[root] = true
		k.wake.After(wakeBatch, root)
	}
}

func (k *kueue) wakeTree(root *quota.Node) {
	delete(k.waking, root)
	if k.scheduler.Wake(root) {
		k.poke()
	}
}

func (k *kueue) heldFor(j *job, cause record.Cause) {
	if !j.isOver {
		k.actors.HeldFor(j.Job, cause)
	}
}

// check recounts the usage of every queue and cohort, and the Jobs that are not ready.
func (k *kueue) check() error {
	unready := 0
	for _, j := range k.jobs {
		if j.isUnready {
			unready++
		}
	}
	if unready != k.podsReady.unready {
		return fmt.Errorf("kueue counts %d admitted Jobs that are not ready, but there are %d", k.podsReady.unready, unready)
	}
	for ref, stored := range k.truth.Jobs.All() {
		runs := stored.Status.Grant != nil && stored.Status.Outcome == record.Unfinished
		if j := k.jobs[ref]; runs && j != nil && j.Queue != nil && !j.IsAdmitted() {
			return fmt.Errorf("the Job %s may have pods, but holds no quota", stored.Name)
		}
	}
	return k.scheduler.Check(func(yield func(*cycle.Workload) bool) {
		for _, j := range k.jobs {
			if j.IsAdmitted() && !yield(&j.Workload) {
				return
			}
		}
	})
}
