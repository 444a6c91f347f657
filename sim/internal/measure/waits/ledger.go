// Package waits charges every nanosecond of a pod's start-up to one stage and one
// cause. It is the observer's notebook: actors write to it, and never read it.
package waits

import (
	"fmt"
	"math"
	"time"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// loopCauses counts the causes that can keep the scheduler's loop busy. They are the first few.
const loopCauses = record.CauseAPILatency + 1

// allGrace is the grace of a wait that is never excess, however long it lasts.
const allGrace time.Duration = math.MaxInt64

// Ledger keeps an Account for each pod.
type Ledger struct {
	engine   *engine.Engine
	accounts *state.Column[state.Pod, Account]
	waiting  [record.NumCauses]timeline.Gauge

	// A queued pod waits for whatever the loop waits for. Instead of visiting the
	// queue when that changes, the ledger runs a clock for each cause, and a pod
	// subtracts its readings on entry from those on exit.
	loopCause  record.Cause
	loopSince  engine.Time
	loopClocks [loopCauses]time.Duration
	// queued counts the pods that wait for the loop.
	queued int

	room   room
	lines  map[cluster.SetID]*line
	isOver bool
	// stalls is nil unless the API server has a capacity.
	stalls  *stalls
	retrier Retrier
}

// Account is one pod's waits so far.
type Account struct {
	state activity
	stage record.Stage
	cause record.Cause
	// obstacle goes with cause.
	obstacle record.Obstacle
	// given is what the actor named. It is charged to node_provisioning while awaitsNode is set, and
	// a lack of room may be charged to what the pods that hold it wait for.
	given         record.Cause
	givenObstacle record.Obstacle
	awaitsNode    bool
	holding
	// isInLine is set while it waits for an earlier pod of its set.
	isInLine bool
	// isOwedRetries is set while the scheduler has attempts on it to tell of. See retries.go.
	isOwedRetries bool
	set           cluster.SetID
	// since is when the present wait began. It is engine.Never once the account is closed for good.
	since engine.Time
	// grace is how much of this wait an idle cluster would have too.
	grace  time.Duration
	totals *Totals

	// Attempts counts the scheduler's decisions, and Reason explains the last one if it failed.
	Attempts int
	Reason   fmt.Stringer

	Stages [record.NumStages]time.Duration
	// Causes is as in record.Pod, so a cause that has no place of its own is folded into another.
	Causes [record.NumStartupCauses]time.Duration
	// entry holds the loop's clocks as they were when the pod was queued.
	entry [loopCauses]time.Duration
}

// activity says how an account's present wait is timed.
type activity uint8

const (
	stopped activity = iota // No clock runs: the account is new, or closed.
	waiting                 // The wait has one cause.
	queued                  // The wait has the causes of the scheduler's loop.
)

// Totals sums the waits of some pods or Jobs, in nanoseconds.
type Totals struct {
	Wait [record.NumCauses]float64
	// Excess is the part of Wait that an idle cluster would not have had.
	Excess [record.NumCauses]float64
	// ByObstacle is the part of Excess that had an obstacle.
	ByObstacle [record.NumObstacles]float64
}

// New returns a ledger, and adds the pods that wait for each cause to the timeline.
func New(e *engine.Engine, sampler *timeline.Sampler, pods *state.Columns[state.Pod]) *Ledger {
	l := &Ledger{engine: e, accounts: state.NewColumn[Account](pods), loopCause: record.CauseSchedulerCPU}
	l.lines = map[cluster.SetID]*line{}
	for _, cause := range causes.In(record.FlowStartup) {
		sampler.Level(record.Waiting(cause), &l.waiting[cause])
	}
	return l
}

// Open starts the account of a pod that has been wanted since a time, which a watch
// may have taken a while to tell. Its waits are added to totals, unless that is nil.
func (l *Ledger) Open(pod state.PodRef, set cluster.SetID, since engine.Time, totals *Totals) {
	a := l.accounts.Reset(pod)
	a.set = set
	a.totals = totals
	a.grace = allGrace
	a.charge(record.CauseAPILatency, l.engine.Now().Sub(since))
}

// Work notes that a pod begins a step that it would take in an idle cluster too.
func (l *Ledger) Work(pod state.PodRef, stage record.Stage, cause record.Cause) {
	l.enter(pod, waiting, stage, cause, record.NoObstacle, allGrace)
}

// Wait notes that a pod is held up from now on.
func (l *Ledger) Wait(pod state.PodRef, stage record.Stage, cause record.Cause) {
	l.enter(pod, waiting, stage, cause, record.NoObstacle, 0)
}

// WaitOn is Wait with an obstacle, which may be none.
func (l *Ledger) WaitOn(pod state.PodRef, stage record.Stage, cause record.Cause, obstacle record.Obstacle) {
	l.enter(pod, waiting, stage, cause, obstacle, 0)
}

// WaitBeyond is Wait for a step that takes some time in an idle cluster too.
func (l *Ledger) WaitBeyond(pod state.PodRef, stage record.Stage, cause record.Cause, idle time.Duration) {
	l.enter(pod, waiting, stage, cause, record.NoObstacle, idle)
}

// AwaitVolume changes the cause of a pod that waits for its volumes, and leaves any other pod alone.
func (l *Ledger) AwaitVolume(pod state.PodRef, cause record.Cause, heldUp bool) {
	a := l.accounts.Get(pod)
	if a == nil || a.stage != record.StageVolume {
		return
	}
	if heldUp {
		l.Wait(pod, a.stage, cause)
	} else {
		l.Work(pod, a.stage, cause)
	}
}

// AwaitNode notes whether an autoscaler is getting a node for a pod that fits nowhere.
func (l *Ledger) AwaitNode(pod state.PodRef, awaits bool) {
	a := l.accounts.Get(pod)
	if a == nil || a.awaitsNode == awaits {
		return
	}
	l.collectRetries(pod, a)
	a.awaitsNode = awaits
	if a.state == waiting && causes.Of(a.given).Unschedulable {
		l.WaitOn(pod, a.stage, a.given, a.givenObstacle)
	}
}

// Queue notes that a pod waits for the scheduler's loop from now on.
func (l *Ledger) Queue(pod state.PodRef) {
	l.enter(pod, queued, record.StageQueue, l.loopCause, record.NoObstacle, 0)
}

// LoopWaitsFor notes what the scheduler's loop is busy with from now on.
func (l *Ledger) LoopWaitsFor(cause record.Cause) {
	if cause == l.loopCause {
		return
	}
	now := l.engine.Now()
	l.loopClocks = l.readLoopClocks()
	l.waiting[l.loopCause].Add(now, -float64(l.queued))
	l.waiting[cause].Add(now, float64(l.queued))
	l.loopCause = cause
	l.loopSince = now
}

// Attempt counts a decision on a pod.
func (l *Ledger) Attempt(pod state.PodRef) {
	if a := l.accounts.Get(pod); a != nil {
		a.Attempts++
	}
}

// Explain notes why a pod is not placed, or with nil that nothing is in its way.
func (l *Ledger) Explain(pod state.PodRef, reason fmt.Stringer) {
	if a := l.accounts.Get(pod); a != nil && a.since != engine.Never {
		a.Reason = reason
	}
}

// Close stops a pod's clock for good, and returns its account.
func (l *Ledger) Close(pod state.PodRef) *Account {
	a := l.accounts.Get(pod)
	l.collectRetries(pod, a)
	if countedIn := l.settle(a, l.engine.Now()); countedIn != nil {
		countedIn.Add(l.engine.Now(), -1)
	}
	a.state = stopped
	a.since = engine.Never
	if l.isOver {
		return a
	}
	if a.set != 0 {
		l.lead(pod, a)
	}
	l.reviewRoom()
	return a
}

// EndRun comes before the accounts of the remaining pods are closed, so that each keeps what it last waited for.
func (l *Ledger) EndRun() { l.isOver = true }

// Prefetch hints that a pod's account is about to be read, or its slot reused.
func (l *Ledger) Prefetch(pod state.PodRef) { l.accounts.Prefetch(pod) }

// Account returns a pod's account.
func (l *Ledger) Account(pod state.PodRef) *Account { return l.accounts.Get(pod) }

// LastCause returns what the pod last waited for.
func (a *Account) LastCause() record.Cause { return a.cause }

// LastObstacle goes with LastCause.
func (a *Account) LastObstacle() record.Obstacle { return a.obstacle }

// enter ends a pod's present wait, and begins another. It ignores a closed account,
// since actors with a stale view still handle its pod.
func (l *Ledger) enter(
	pod state.PodRef, doing activity, stage record.Stage, cause record.Cause, obstacle record.Obstacle, grace time.Duration,
) {
	a := l.accounts.Get(pod)
	if a == nil || a.since == engine.Never {
		return
	}
	l.collectRetries(pod, a)
	now := l.engine.Now()
	was := l.settle(a, now)
	a.given = cause
	a.givenObstacle = obstacle
	switch {
	case a.awaitsNode && doing == waiting && stage <= record.StageDecide && causes.Of(cause).Unschedulable:
		cause, obstacle = record.CauseNodeProvisioning, record.NoObstacle
	case cause == record.CauseNodeCapacity && stage != record.StageCreate:
		cause, obstacle = l.room.blame(pod, a)
	}
	a.obstacle = obstacle
	a.state = doing
	a.stage = stage
	a.cause = cause
	a.since = now
	a.grace = grace
	a.isInLine = false
	if is := &l.waiting[cause]; is != was {
		is.Add(now, 1)
		if was != nil {
			was.Add(now, -1)
		}
	}
	if doing == queued {
		a.entry = l.readLoopClocks()
		l.queued++
	}
	if l.stalls != nil {
		l.stalls.enter(a)
	}
	if a.isCountedInRoom() {
		l.room.countWait(a, 1)
	}
	if a.set != 0 && stage != record.StageCreate {
		l.lead(pod, a)
	}
	if !l.room.isSettled() {
		l.reviewRoom()
	}
}

// settle charges an account for its present wait, up to now. It returns the gauge that counts the pod, or nil.
func (l *Ledger) settle(a *Account, now engine.Time) (countedIn *timeline.Gauge) {
	if a.isCountedInRoom() {
		l.room.countWait(a, -1)
	}
	switch a.state {
	case stopped:
	case queued:
		l.queued--
		countedIn = &l.waiting[l.loopCause]
		if now > a.since {
			for cause, reading := range l.readLoopClocks() {
				a.charge(record.Cause(cause), reading-a.entry[cause])
			}
		}
	case waiting:
		countedIn = &l.waiting[a.cause]
		if now > a.since {
			a.charge(a.cause, now.Sub(a.since))
		}
	}
	if l.stalls != nil {
		l.stalls.settle(a, now)
	}
	return countedIn
}

func (l *Ledger) readLoopClocks() [loopCauses]time.Duration {
	clocks := l.loopClocks
	clocks[l.loopCause] += l.engine.Now().Sub(l.loopSince)
	return clocks
}

func (a *Account) charge(cause record.Cause, d time.Duration) {
	if d == 0 {
		return
	}
	a.Stages[a.stage] += d
	a.Causes[causes.Fold(cause)] += d
	if a.totals != nil {
		excess := max(0, d-a.grace)
		a.totals.Charge(cause, d, excess)
		if a.obstacle != record.NoObstacle {
			a.totals.ByObstacle[a.obstacle] += float64(excess)
		}
	}
}

// Charge adds a wait, and the part of it that is excess.
func (t *Totals) Charge(cause record.Cause, wait, excess time.Duration) {
	t.Wait[cause] += float64(wait)
	t.Excess[cause] += float64(excess)
}
