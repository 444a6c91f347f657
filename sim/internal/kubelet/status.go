package kubelet

import (
	"errors"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// statusRetry is the period at which a kubelet sends again what the API server did not take.
const statusRetry = 10 * time.Second

// getAndPatch is the calls of one status update. A pod that has stopped gets its last before it is deleted.
var getAndPatch = []apiserver.Op{{Verb: apiserver.Get, Resource: apiserver.Pods}, {Verb: apiserver.Patch, Resource: apiserver.Pods}}

// statusKind is what a kubelet has to tell of a pod.
type statusKind uint8

const (
	running statusKind = iota
	ready
	exited
	pastDeadline
	rejected
	lostNode
	lostVolume
	stopped
)

// status is one update of a pod.
type status struct {
	task
	kind statusKind
	// lacking is what admission found too little of, for a rejected pod.
	lacking cluster.Resource
}

// reporter sends the updates.
type reporter struct {
	status      *apiserver.Call[status]
	due         *engine.Action[task]
	reportLater *engine.Action[status]
}

func (k *kubelets) startReporter() {
	k.due = engine.NewAction(k.Engine, k.timerFired, engine.Driving)
	k.reportLater = engine.NewAction(k.Engine, k.report)
	k.status = apiserver.NewCall(k.API, apiserver.Route[status]{
		Name: "pod status",
		OpOf: func(s status) apiserver.Op {
			if s.kind == stopped {
				return apiserver.Op{Verb: apiserver.Delete, Resource: apiserver.Pods}
			}
			return apiserver.Op{Verb: apiserver.Patch, Resource: apiserver.Pods}
		},
		Before: func(s status) []apiserver.Op {
			if s.kind == stopped {
				return getAndPatch
			}
			return getAndPatch[:1]
		},
		Throttled: func(s status) {
			if s.kind != exited {
				k.Waits.Wait(s.pod, record.StageKubelet, record.CauseKubelet)
			}
		},
		Sent: func(s status) {
			if s.kind != exited {
				k.Waits.Work(s.pod, record.StageKubelet, record.CauseAPILatency)
			}
		},
		Queued: func(s status) func() { return k.Waits.AwaitServer(s.pod) },
		Serve:  k.write,
		Done:   k.reported,
	})
}

// report sends an update, unless its pod has gone or was interrupted.
func (k *kubelets) report(s status) {
	if pod, _ := k.lookUp(s.task); pod != nil {
		k.send(s)
	}
}

func (k *kubelets) send(s status) { k.status.Send(&k.nodes[s.node].client, s) }

// write applies an update as it reaches the API server.
func (k *kubelets) write(store *apiserver.Store, s status) error {
	pod, _ := k.lookUp(s.task)
	phase, reason := record.PhaseFailed, ""
	switch {
	case pod == nil: // the node went down, or the pod was stopped, while this waited
		return apiserver.ErrNotFound
	case s.kind == stopped:
		return store.RemovePod(s.pod)
	case s.kind == running:
		return store.StartPod(s.pod, pod.ReadyTime() == 0)
	case s.kind == ready:
		return store.SetPodReady(s.pod, true)
	case s.kind == pastDeadline:
		reason = "DeadlineExceeded"
	case s.kind == rejected:
		reason = "OutOf" + k.cluster.Resources()[s.lacking]
	case s.kind == lostNode:
		reason = "NodeFailed"
	case s.kind == lostVolume:
		reason = "DiskFailed"
	case pod.Fails:
		reason = state.ReasonError
	default:
		phase = record.PhaseSucceeded
	}
	return store.FinishPod(s.pod, phase, reason)
}

// reported looks out for the exit only once Running is through, so that a pod
// whose container has already exited still counts as started.
func (k *kubelets) reported(s status, err error) {
	if errors.Is(err, apiserver.ErrUnavailable) {
		k.Waits.Wait(s.pod, record.StageKubelet, record.CauseAPILatency)
		k.reportLater.After(statusRetry, s)
	}
	if err == nil && s.kind == running {
		k.probe(s.task, record.ProbeStatusRunning)
	}
	if err == nil && (s.kind == running || s.kind == ready) {
		k.follow(s.task)
	}
}
