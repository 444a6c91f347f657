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

// news is what a kubelet has to tell of a pod.
type news uint8

const (
	running news = iota
	exited
	rejected
	lostNode
	lostVolume
	stopped
)

type status struct {
	task
	news news
	// lacking is what admission found too little of, for a rejected pod.
	lacking cluster.Resource
}

type reporter struct {
	status *apiserver.Call[status]
	exited *engine.Action[task]
	later  *engine.Action[status]
}

func (k *Kubelets) startReporter() {
	k.exited = engine.NewAction(k.Engine, k.noticeExit, engine.Driving)
	k.later = engine.NewAction(k.Engine, k.report)
	k.status = apiserver.NewCall(k.API, apiserver.Route[status]{
		Name: "pod status",
		OpOf: func(s status) apiserver.Op {
			if s.news == stopped {
				return apiserver.Op{Verb: apiserver.Delete, Resource: apiserver.Pods}
			}
			return apiserver.Op{Verb: apiserver.Patch, Resource: apiserver.Pods}
		},
		Sent: func(s status) {
			if s.news != exited {
				k.Waits.Work(s.pod, record.StageKubelet, record.CauseAPILatency)
			}
		},
		Serve: k.write,
		Done:  k.reported,
	})
}

func (k *Kubelets) noticeExit(t task) {
	if next, ok := k.exited.Next(); ok { // as lookAhead, but every actor will hear of an exit
		k.cluster.Pods.Prefetch(next.pod)
		k.cluster.PrefetchNode(next.node)
	}
	k.report(status{task: t, news: exited})
}

func (k *Kubelets) report(s status) {
	if pod, _ := k.resume(s.task); pod == nil {
		return
	}
	if s.news != exited {
		k.Waits.Wait(s.pod, record.StageKubelet, record.CauseKubelet)
	}
	k.status.Send(&k.nodes[s.node].client, s)
}

func (k *Kubelets) write(store *apiserver.Store, s status) error {
	pod, _ := k.resume(s.task)
	phase, reason := record.PhaseFailed, ""
	switch {
	case pod == nil: // the node went down, or the pod was stopped, while this waited
		return apiserver.ErrNotFound
	case s.news == stopped:
		return store.RemovePod(s.pod)
	case s.news == running:
		phase = record.PhaseRunning
	case s.news == rejected:
		reason = "OutOf" + k.cluster.Resources()[s.lacking]
	case s.news == lostNode:
		reason = "NodeFailed"
	case s.news == lostVolume:
		reason = "DiskFailed"
	case pod.Fails:
		reason = "Error"
	default:
		phase = record.PhaseSucceeded
	}
	return store.SetPodPhase(s.pod, phase, reason)
}

// reported looks out for the exit only once Running is through, so that a pod
// whose container has already exited still counts as started.
func (k *Kubelets) reported(s status, err error) {
	if errors.Is(err, apiserver.ErrUnavailable) {
		k.Waits.Wait(s.pod, record.StageKubelet, record.CauseAPILatency)
		k.later.After(statusRetry, s)
	}
	if err != nil || s.news != running {
		return
	}
	k.probe(s.task, record.ProbeStatusRunning)
	k.awaitExit(s.task)
}

func (k *Kubelets) awaitExit(t task) {
	if pod, p := k.resume(t); pod.Duration != state.RunsForever {
		p.exit = k.exited.At(max(k.Engine.Now(), k.nextRelist(t.node, p.startedAt.Add(pod.Duration))), t)
	}
}
