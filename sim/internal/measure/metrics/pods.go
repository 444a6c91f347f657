package metrics

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// unstartedGroup groups the pods that never started.
type unstartedGroup struct {
	workload, reason string
	awaitsAdmission  bool
}

// PodChanged implements apiserver.Auditor.
func (r *Recorder) PodChanged(ref state.PodRef, pod *state.Pod, change apiserver.PodChange) {
	r.reportProgress()
	if r.Sink.PodStatus != nil && pod.Created != engine.Never && change != apiserver.PodHalted {
		r.emitStatus(pod)
	}
	t := &r.workloads[pod.Class.Workload]
	now := r.engine.Now()
	switch change {
	case apiserver.PodWanted:
		r.submits++
		var totals *waits.Totals
		if r.window.Contains(pod.Submitted) {
			t.measured++
			totals = &t.startup.Totals
		}
		r.ledger.Open(ref, pod.Set, pod.Submitted, totals)
		r.ledger.Work(ref, record.StageCreate, record.CauseAPILatency) // its controller's watch
	case apiserver.PodRestored:
		r.store(1)
		r.ledger.Open(ref, pod.Set, now, nil)
		r.ledger.Close(ref)
		if pod.Phase.Finished() {
			r.podsRetained.Add(now, 1)
		} else {
			r.running.Add(now, 1)
		}
	case apiserver.PodAbandoned:
		r.endStartup(ref, pod)
		r.emit(ref, pod)
	case apiserver.PodHalted:
		if pod.Halted {
			r.running.Add(now, -1)
		} else {
			r.running.Add(now, 1)
		}
	case apiserver.PodCreated:
		r.store(1)
		t.count[podsCreated]++
		r.ledger.Work(ref, record.StageQueue, record.CauseAPILatency) // the scheduler's watch
	case apiserver.PodBound:
		r.binds++
		t.count[podsBound]++
		t.lastBind = now
		if r.window.Contains(now) {
			t.count[measuredBinds]++
		}
		r.ledger.Work(ref, record.StageKubelet, record.CauseAPILatency) // the kubelet's watch
	case apiserver.PodRunning:
		r.starts++
		t.count[podsStarted]++
		r.running.Add(now, 1)
		r.endStartup(ref, pod)
	case apiserver.PodFinished:
		r.finishes++
		r.podsRetained.Add(now, 1)
		if pod.Phase == record.PhaseSucceeded {
			t.count[podsSucceeded]++
		} else {
			t.count[podsFailed]++
		}
		r.stop(ref, pod)
	case apiserver.PodDeleted:
		r.deletes++
		r.store(-1)
		if pod.Phase.Finished() {
			r.podsRetained.Add(now, -1)
		} else {
			r.stop(ref, pod)
		}
		r.emit(ref, pod)
	}
}

// WorkLost implements apiserver.Auditor.
func (r *Recorder) WorkLost(pod *state.Pod, lost time.Duration) {
	if r.window.Contains(r.engine.Now()) {
		r.workloads[pod.Class.Workload].workLost += lost.Seconds()
	}
}

// stop notes that a pod will run no more, or never.
func (r *Recorder) stop(ref state.PodRef, pod *state.Pod) {
	if pod.Running == engine.Never {
		r.endStartup(ref, pod)
	} else if !pod.Halted {
		r.running.Add(r.engine.Now(), -1)
	}
}

func (r *Recorder) endStartup(ref state.PodRef, pod *state.Pod) {
	t := &r.workloads[pod.Class.Workload]
	account := r.ledger.Close(ref)
	if pod.Running == engine.Never {
		t.count[podsUnstarted]++
		reason, awaitsAdmission := r.reason(ref, pod)
		r.unstarted[unstartedGroup{r.nameOf(pod.Class.Workload), reason, awaitsAdmission}]++
	}
	if !r.window.Contains(pod.Submitted) {
		return
	}
	t.gathered[startupTime].add(secondsBetween(pod.Submitted, pod.Running))
	if pod.Running == engine.Never {
		t.unstartedSince += pod.Submitted.Seconds()
	}
	for stage, wait := range &account.Stages {
		t.stages[stage] += float64(wait)
	}
	if r.Admission != nil {
		if queue := r.queueTally(r.cluster.Jobs.Get(pod.Job)); queue != nil {
			queue.stages[record.StageUnschedulable] += float64(account.Stages[record.StageUnschedulable])
		}
	}
	if pod.Running == engine.Never && (account.Reason != nil || account.LastCause() == record.CauseQuota) {
		t.startup.stuck[account.LastCause()]++
		t.startup.stuckByObstacle[account.LastObstacle()]++
	}
}

func (r *Recorder) reason(ref state.PodRef, pod *state.Pod) (reason string, awaitsAdmission bool) {
	switch account := r.ledger.Account(ref); {
	case pod.Reason != "":
	case account.Reason != nil:
		return account.Reason.String(), false
	case account.LastCause() == record.CauseQuota:
		reason = r.Actors.WhyHeld(pod.Job)
		return reason, reason != ""
	}
	return pod.Reason, false
}

func (r *Recorder) retireRemainingPods() {
	for _, ref := range inOrder(&r.cluster.Pods, func(p *state.Pod) cluster.UID { return p.UID }) {
		pod := r.cluster.Pods.Get(ref)
		if pod.Deleted != engine.Never {
			continue
		}
		if pod.Phase == record.PhasePending {
			r.workloads[pod.Class.Workload].count[podsPending]++
		}
		if pod.Phase <= record.PhasePending {
			r.endStartup(ref, pod)
		}
		r.emit(ref, pod)
	}
}

func (r *Recorder) emit(ref state.PodRef, pod *state.Pod) {
	t := &r.workloads[pod.Class.Workload]
	wasTaken := pod.Reason == record.ReasonEvicted || pod.Reason == record.ReasonPreempted
	if wasTaken && !pod.Job.IsSet() && pod.Set == 0 && pod.Duration != state.RunsForever {
		t.count[podsVanished]++
	}
	switch pod.Reason {
	case record.ReasonEvicted:
		t.count[podsEvicted]++
	case record.ReasonPreempted:
		t.count[podsPreempted]++
	}
	if pod.Class.Fills {
		r.noteFill(ref, pod)
	}
	if r.Sink.Pod == nil {
		return
	}
	account := r.ledger.Account(ref)
	reason, _ := r.reason(ref, pod)
	class := pod.Class
	r.row = record.Pod{
		UID:         uint64(pod.UID),
		Namespace:   class.Namespace,
		Name:        pod.Name.String(),
		Workload:    r.nameOf(class.Workload),
		Measured:    r.window.Contains(pod.Submitted) && !pod.Restored,
		Phase:       pod.Phase,
		Reason:      reason,
		Attempts:    account.Attempts,
		Priority:    class.Priority,
		Duration:    pod.Duration,
		CPUMilli:    class.Requests[cluster.CPU],
		MemoryBytes: class.Requests[cluster.Memory],
		GPUMilli:    class.Requests[cluster.GPU],
		Submitted:   record.Time(pod.Submitted),
		Created:     record.Time(pod.Created),
		Bound:       record.Time(pod.Bound),
		Running:     record.Time(pod.Running),
		Ready:       record.Time(pod.FirstReady),
		Finished:    record.Time(pod.Finished),
		Deleted:     record.Time(pod.Deleted),
		Waits:       account.Stages,
		Causes:      account.Causes,
	}
	if job := r.cluster.Jobs.Get(pod.Job); job != nil {
		r.row.Job = job.Name
	} else if pod.Job.IsSet() && pod.Name.Index != state.NoIndex { // the Job has gone, but its pods are named after it
		r.row.Job = pod.Name.Base
	}
	if pod.Node != cluster.NoNode {
		r.row.Node = r.cluster.NodeName(pod.Node)
	}
	r.failOn(r.Sink.Pod(&r.row))
}

func (r *Recorder) emitStatus(pod *state.Pod) {
	status := record.PodStatus{
		At:          record.Time(r.engine.Now()),
		UID:         uint64(pod.UID),
		Namespace:   pod.Class.Namespace,
		Name:        pod.Name.String(),
		Workload:    r.Workloads[pod.Class.Workload].Name,
		Revision:    int(pod.Revision),
		Phase:       pod.Phase,
		Ready:       pod.Ready,
		Terminating: pod.Deleting,
		Gone:        !pod.Exists(),
	}
	if pod.Node != cluster.NoNode {
		status.Node = r.cluster.NodeName(pod.Node)
	}
	r.failOn(r.Sink.PodStatus(&status))
}
