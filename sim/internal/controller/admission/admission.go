// Package admission holds Jobs back until a plugin lets them in. Kueue, which is no plugin, is below it.
//
// It stands for no real controller. It hears of changes through watches, as one would, but its writes cost
// no token and no time, so that a study of policies measures the policies.
package admission

import (
	"cmp"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/queues"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

type gate struct {
	apiserver.Env
	*room
	config *workload.Admission
	policy plugins.Admission
	ledger *queues.Ledger

	jobs    map[state.JobRef]*job
	byUID   map[cluster.UID]*job
	tenants map[string]*plugins.Queue
	// waiting has all waiting Jobs, and byQueue those of each of config.Queues.
	waiting line
	byQueue []line
	arrived []*plugins.Job
	running []*plugins.Job
	// oversized holds the Jobs that are larger than the capacity. No waiting Job has more of a resource than largest.
	oversized map[*job]bool
	largest   cluster.Amounts

	rounds
}

// job is the gate's view of a Job that has not finished.
type job struct {
	*state.JobSpec
	ref state.JobRef
	// shown is what the policy sees. Its IsWaiting is unset for a Job that runs, is suspended, or can never fit.
	shown *plugins.Job
	// queue is nil if the Job names none that is known.
	queue *workload.Queue
	// charge is what one of its pods counts for.
	charge    cluster.Amounts
	succeeded int
	isRunning bool
	// reason is the policy's own.
	reason string
	// evictionsThen counts its evictions in the instant of the last.
	lastEvicted   engine.Time
	evictionsThen int
}

// Start adds a policy to a run.
func Start(
	env apiserver.Env, c *state.Cluster, work *workload.Model, policy plugins.Admission, ledger *queues.Ledger,
) actor.Hooks {
	g := &gate{
		Env:       env,
		config:    work.Admission,
		policy:    policy,
		ledger:    ledger,
		jobs:      map[state.JobRef]*job{},
		oversized: map[*job]bool{},
		byUID:     map[cluster.UID]*job{},
		tenants:   map[string]*plugins.Queue{},
		byQueue:   make([]line, len(work.Admission.Queues)),
		largest:   make(cluster.Amounts, len(c.Resources())),
	}
	g.room = newRoom(env, c, work, g.bookRound)
	g.startRounds()
	const changes = apiserver.JobCreated | apiserver.JobSuspension | apiserver.JobAdmission |
		apiserver.JobFinished | apiserver.JobDeleting | apiserver.JobDeleted
	env.API.WatchJobs("admission", changes, g.jobChanged)
	env.API.WatchPods("admission", apiserver.PodBound|apiserver.PodFinished|apiserver.PodDeleted, g.podChanged)
	return actor.Hooks{WhyHeld: g.whyHeld, Warnings: g.warnings, Check: g.check}
}

func (g *gate) jobChanged(ev apiserver.JobEvent) {
	if ev.Change == apiserver.JobCreated && ev.Spec.NeedsAdmission {
		g.add(ev)
	}
	j := g.jobs[ev.Job]
	if j == nil {
		return
	}
	switch ev.Change {
	case apiserver.JobCreated, apiserver.JobSuspension:
		g.release(j)
		if ev.Status.Grant != nil { // It was imported so.
			g.hold(j)
		} else if !ev.Status.Suspended {
			g.enqueue(j)
		}
	case apiserver.JobAdmission:
		if ev.Status.Grant != nil {
			return
		}
		g.release(j)
		g.enqueue(j)
	default:
		delete(g.jobs, j.ref)
		delete(g.byUID, j.shown.UID)
		wasShown := j.isRunning || j.shown.IsWaiting
		g.release(j)
		if !wasShown { // The policy heard of its end with that of its last pod.
			return
		}
	}
	g.bookRound()
}

func (g *gate) add(ev apiserver.JobEvent) {
	j := &job{JobSpec: ev.Spec, ref: ev.Job, queue: g.config.QueueOf(ev.Spec.Queue)}
	j.shown = &plugins.Job{
		UID:      ev.UID,
		Name:     j.Name,
		Queue:    g.tenant(j),
		Class:    j.Class(),
		Estimate: j.EstimatedTime(),
		Created:  time.Duration(ev.Created),
	}
	if j.shown.Estimate == state.RunsForever {
		j.shown.Estimate = plugins.Forever
	}
	j.charge = g.config.Charge(j.shown.Class)
	j.resize(j.PodsAtOnce(0))
	g.jobs[j.ref] = j
	g.byUID[ev.UID] = j
}

// tenant returns the queue that the policy sees. Where none is declared, each name has one with no quota.
func (g *gate) tenant(j *job) *plugins.Queue {
	name := workload.QueueName(j.JobTemplate)
	if g.tenants[name] == nil {
		tenant := &plugins.Queue{Name: name, Weight: 1, Used: make(cluster.Amounts, len(g.resources))}
		if g.config.ByName != nil && j.queue != nil {
			tenant.Weight = j.queue.Weight
			if len(j.queue.Groups) > 0 {
				tenant.Quota = j.queue.Nominal(len(g.resources))
			}
		}
		g.tenants[name] = tenant
	}
	return g.tenants[name]
}

func (j *job) resize(pods int) {
	j.shown.Pods = pods
	j.shown.Size = make(cluster.Amounts, len(j.charge))
	for r, request := range j.charge {
		j.shown.Size[r] = min(request, mostOfAResource/int64(max(1, pods))) * int64(pods)
	}
}

// podsLeft is how many pods the Job still has at once.
func (j *job) podsLeft() int {
	if j.IsWorkQueue {
		return max(0, j.Parallelism-j.succeeded)
	}
	return j.PodsAtOnce(j.succeeded)
}

// podChanged gives back the room of a pod that has succeeded and needs no successor. That is a second
// sooner than the Job's status would tell.
func (g *gate) podChanged(ev apiserver.PodEvent) {
	j := g.jobs[ev.Job]
	switch {
	case ev.Change == apiserver.PodBound && j == nil:
		g.otherPlaced(ev.Pod, ev.Node, g.config.Charge(g.API.PodSpec(ev.Pod).Class))
	case ev.Change != apiserver.PodBound:
		g.otherEnded(ev.Pod)
	}
	if j == nil || ev.Change != apiserver.PodFinished || ev.Phase != record.PhaseSucceeded {
		return
	}
	j.succeeded++
	if j.isRunning && j.podsLeft() < j.shown.Pods {
		g.count(j.shown, -1)
		j.resize(j.podsLeft())
		g.count(j.shown, 1)
		if j.shown.Pods == 0 {
			g.release(j)
		}
		g.bookRound()
	}
}

// enqueue has a Job wait anew. It stays out of the policy's sight while it could not run even alone.
func (g *gate) enqueue(j *job) {
	j.shown = new(*j.shown)
	j.shown.Admitted = 0
	j.resize(max(1, j.podsLeft()))
	j.reason = ""
	switch {
	case g.refusal(j) != "":
	case g.isOversized(j.shown.Size):
		g.oversized[j] = true
	default:
		j.shown.IsWaiting = true
		g.arrived = append(g.arrived, j.shown)
		g.waiting.add(j.shown)
		g.byQueue[j.queue.Index].add(j.shown)
		g.noteSize(j.shown.Size)
	}
}

// hold counts a Job as running from now.
func (g *gate) hold(j *job) {
	g.release(j)
	j.isRunning = true
	j.shown.Admitted = time.Duration(g.Engine.Now())
	g.count(j.shown, 1)
	at, _ := slices.BinarySearchFunc(g.running, j.shown, byExpectedEnd)
	g.running = slices.Insert(g.running, at, j.shown)
}

// release has a Job neither wait nor run.
func (g *gate) release(j *job) {
	delete(g.oversized, j)
	if j.shown.IsWaiting {
		j.shown.IsWaiting = false
		g.waiting.left()
		g.byQueue[j.queue.Index].left()
	}
	if j.isRunning {
		j.isRunning = false
		g.count(j.shown, -1)
		at, _ := slices.BinarySearchFunc(g.running, j.shown, byExpectedEnd)
		g.running = slices.Delete(g.running, at, at+1)
	}
}

func (g *gate) count(running *plugins.Job, sign int64) {
	for r, amount := range running.Size {
		g.free[r] -= sign * amount
		running.Queue.Used[r] += sign * amount
	}
}

func byExpectedEnd(a, b *plugins.Job) int {
	return cmp.Or(cmp.Compare(a.ExpectedEnd(), b.ExpectedEnd()), cmp.Compare(a.UID, b.UID))
}

// followCapacity hides the waiting Jobs that the cluster has become too small for, and shows those that it has grown to fit.
func (g *gate) followCapacity() {
	if !g.hasChanged {
		return
	}
	g.hasChanged = false
	var moved []*job
	for j := range g.oversized {
		if !g.isOversized(j.shown.Size) {
			moved = append(moved, j)
		}
	}
	if g.isOversized(g.largest) {
		clear(g.largest)
		for shown := range g.waiting.all() {
			if g.isOversized(shown.Size) {
				moved = append(moved, g.byUID[shown.UID])
			} else {
				g.noteSize(shown.Size)
			}
		}
	}
	slices.SortFunc(moved, func(a, b *job) int { return cmp.Compare(a.shown.UID, b.shown.UID) })
	for _, j := range moved {
		g.release(j)
		g.enqueue(j)
	}
}

func (g *gate) isOversized(size cluster.Amounts) bool { return lacking(size, g.capacity) != noResource }

func (g *gate) noteSize(size cluster.Amounts) {
	for r, amount := range size {
		g.largest[r] = max(g.largest[r], amount)
	}
}
