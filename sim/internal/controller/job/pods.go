package job

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// pod is the controller's view of a pod that is wanted, active or terminating.
type pod struct {
	attempt
	// unreadySince is when it ceased to be Ready, or began to run without being so. Otherwise it is engine.Never.
	unreadySince  engine.Time
	isReady       bool
	isTerminating bool
	// isDismissed is set once the controller has set out to delete it, so that its end is no failure.
	isDismissed bool
	// countedAt is the sync that counts it as failed, if someone else has deleted it.
	countedAt engine.Time
}

func newPod(a attempt) pod { return pod{attempt: a, unreadySince: engine.Never} }

// backoff keeps a Job from creating pods after a failure. It is the whole Job's, and any success ends it.
type backoff struct {
	// streak counts the failures since the last success.
	streak      int
	lastFailure engine.Time
	// lastSuccess is the latest since the last sync, or engine.Never.
	lastSuccess engine.Time
	timer       engine.Event
}

func (c *jobs) podChanged(ev apiserver.PodEvent) {
	j, p := c.job(ev.Job), c.pods.Get(ev.Pod)
	if j == nil || p == nil {
		return
	}
	c.Queue.AddAfter(j.ref, c.joinBatch(j).Sub(c.Engine.Now()))
	j.setReady(p, ev.Ready && !p.isTerminating && ev.Change&apiserver.PodEnding == 0)
	switch {
	case p.isTerminating:
		if ev.Change == apiserver.PodFinished || ev.Change == apiserver.PodDeleted {
			c.podStopped(j, p, ev)
		}
	case ev.Change&apiserver.PodEnding != 0:
		c.podEnded(j, p, ev)
	case ev.Ready:
		p.unreadySince = engine.Never
		j.changes++
	default:
		p.unreadySince = ev.At
		if ev.Change == apiserver.PodReadiness {
			j.changes++
		}
	}
}

func (j *job) setReady(p *pod, isReady bool) {
	if p.isReady {
		j.ready--
	}
	if isReady {
		j.ready++
	}
	p.isReady = isReady
}

// podEnded counts an active pod as succeeded or failed. One that is evicted or deleted has failed too.
func (c *jobs) podEnded(j *job, p *pod, ev apiserver.PodEvent) {
	j.active--
	j.uncounted++
	j.changes++
	switch {
	case ev.Phase == record.PhaseSucceeded:
		c.countSuccess(j, ev.At)
	case p.isDismissed || j.isRestarting: // A restart counts as one failure, however many pods it takes.
		j.retry(p.attempt)
		p.isDismissed = true
	default:
		j.retry(p.attempt)
		j.isRestarting = j.RestartsWhole
		j.failed++
		at := ev.At
		if ev.Change != apiserver.PodFinished && p.unreadySince != engine.Never {
			at = p.unreadySince // Its containers tell of no end, so the backoff counts from this.
		}
		c.backOff(j, at, 1)
	}
	if ev.Change == apiserver.PodDeleting {
		j.terminating++
		p.isTerminating = true
		p.countedAt = j.batchEnds
	} else {
		c.pods.Drop(ev.Pod)
	}
	c.wantEnough(j, ev.At)
}

func (c *jobs) podStopped(j *job, p *pod, ev apiserver.PodEvent) {
	if c.Engine.Now() < p.countedAt && !p.isDismissed { // The sync that counts it will see when its containers ended.
		c.backOff(j, ev.At, 0)
	}
	j.terminating--
	j.changes++
	c.pods.Drop(ev.Pod)
}

func (c *jobs) countSuccess(j *job, at engine.Time) {
	j.succeeded++
	j.streak = 0
	j.lastFailure = 0
	j.lastSuccess = at.Truncate(time.Second)
	if j.IsWorkQueue {
		c.abandonWanted(j, "JobSucceeded")
	}
	if c.backoffOver.Pending(j.timer) {
		c.backoffOver.Cancel(&j.timer)
		for i := range j.wanted {
			c.charge(j, i, record.CauseJobController, batchPeriod)
		}
	} else if first := j.granted() - j.active - 1; first >= 0 && first < len(j.wanted) {
		c.charge(j, first, record.CauseJobController, batchPeriod) // It has the place of the pod that succeeded.
	}
}

// backOff adds failures to the streak, and sets the timer. The times of a pod's status are in whole seconds.
func (c *jobs) backOff(j *job, at engine.Time, failures int) {
	at = at.Truncate(time.Second)
	if at <= j.lastSuccess {
		return
	}
	j.streak += failures
	j.lastFailure = max(j.lastFailure, at)
	if outcome, _ := c.outcome(j); outcome != record.Unfinished || j.streak == 0 {
		return
	}
	if !c.backoffOver.Pending(j.timer) {
		c.chargeWanted(j, record.CauseWorkloadPolicy)
	}
	c.backoffOver.Cancel(&j.timer)
	delay := engine.Backoff{First: 10 * time.Second, Max: 10 * time.Minute}.After(j.streak)
	j.timer = c.backoffOver.At(max(j.batchEnds, j.lastFailure.Add(delay)), j.ref)
}

// retry frees the index of a pod that did not succeed.
func (j *job) retry(a attempt) {
	i, _ := slices.BinarySearchFunc(j.toRetry, a, func(a, b attempt) int { return b.index - a.index })
	j.toRetry = slices.Insert(j.toRetry, i, attempt{a.index, a.number + 1})
}

// wantEnough makes the active and the wanted pods add up to what the Job should have.
func (c *jobs) wantEnough(j *job, since engine.Time) {
	if outcome, _ := c.outcome(j); outcome != record.Unfinished {
		return
	}
	for j.active+len(j.wanted) < j.wantsActive() {
		next := attempt{index: j.nextIndex}
		if last := len(j.toRetry) - 1; last >= 0 {
			next = j.toRetry[last]
			j.toRetry = j.toRetry[:last]
		} else {
			j.nextIndex++
		}
		ref := c.API.Direct().WantPod(j.Pod(j.ref, next.index, next.number), since)
		*c.pods.Reset(ref) = newPod(next)
		j.wanted = append(j.wanted, ref)
		if c.backoffOver.Pending(j.timer) {
			c.charge(j, len(j.wanted)-1, record.CauseWorkloadPolicy, 0)
		} else {
			c.charge(j, len(j.wanted)-1, record.CauseJobController, batchPeriod)
		}
	}
}

// podCreated moves a pod from wanted to created. It is near the front, so only those before it shift.
func (j *job) podCreated(ref state.PodRef) {
	i := slices.Index(j.wanted, ref)
	copy(j.wanted[1:], j.wanted[:i])
	j.wanted = j.wanted[1:]
	j.created = append(j.created, ref)
	j.active++
}

func (c *jobs) abandonWanted(j *job, why string) {
	j.refusal = nil
	for _, ref := range slices.Backward(j.wanted) {
		j.retry(c.pods.Get(ref).attempt)
	}
	for _, ref := range j.wanted {
		c.pods.Drop(ref)
		c.API.Direct().AbandonPod(ref, why)
	}
	j.wanted = nil
}

func (c *jobs) chargeWanted(j *job, cause record.Cause) {
	for i := range j.wanted {
		c.charge(j, i, cause, 0)
	}
}

// charge notes what the i-th wanted pod waits for: the given cause, unless admission or a restart is in its way.
func (c *jobs) charge(j *job, i int, cause record.Cause, idle time.Duration) {
	switch {
	case j.isHeld():
		c.chargeHeld(j, j.wanted[i])
	case j.active+i >= j.granted():
		c.Waits.Wait(j.wanted[i], record.StageCreate, record.CauseQuota)
	case j.isRestarting || cause == record.CauseWorkloadPolicy:
		c.Waits.WaitOn(j.wanted[i], record.StageCreate, record.CauseWorkloadPolicy, record.ObstacleBackoff)
	case j.refusal != nil && cause == record.CauseJobController:
		j.refusal.Hold(j.wanted[i])
	default:
		c.Waits.WaitBeyond(j.wanted[i], record.StageCreate, cause, idle)
	}
}

func (c *jobs) noteHeld(ref state.JobRef, cause record.Cause) {
	*c.heldFor.Reset(ref) = cause
	if j := c.job(ref); j != nil && j.isHeld() {
		c.chargeWanted(j, cause)
	}
}

func (c *jobs) chargeHeld(j *job, pod state.PodRef) {
	switch cause := ptr.Deref(c.heldFor.Get(j.ref), record.CauseQuota); cause {
	case record.CauseAPILatency:
		c.Waits.Work(pod, record.StageCreate, cause)
	default:
		c.Waits.Wait(pod, record.StageCreate, cause)
	}
}
