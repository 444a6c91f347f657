package kubelet

import (
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

type probeDue struct {
	task
	probe record.Probe
}

// prober tells a sink of each probe as its time comes. The model has no event of
// its own for most of them, so it costs nothing unless a sink asks.
type prober struct {
	sink       func(*record.ProbeHit) error
	probeTimer *engine.Action[probeDue]
}

// sendProbes makes the kubelets report their probes to sink, unless that is nil.
func (k *kubelets) sendProbes(sink func(*record.ProbeHit) error) {
	k.sink = sink
	k.probeTimer = engine.NewAction(k.Engine, func(p probeDue) { k.probe(p.task, p.probe) }, engine.Background)
}

func (k *kubelets) probe(t task, probe record.Probe) {
	if k.sink == nil {
		return
	}
	pod, _ := k.lookUp(t)
	if pod == nil {
		return
	}
	err := k.sink(&record.ProbeHit{
		Node:      k.cluster.NodeName(t.node),
		Namespace: pod.Class.Namespace,
		Pod:       pod.Name.String(),
		UID:       uint64(pod.UID),
		Probe:     probe,
		At:        record.Time(k.Engine.Now()),
	})
	if err != nil {
		k.Engine.Fail(err)
	}
}

// probeFirstStart schedules the probes of a pod whose sandbox and first container will start at the given times.
func (k *kubelets) probeFirstStart(t task, sandbox, container engine.Time) {
	if k.sink == nil {
		return
	}
	k.probe(t, record.ProbeRuntimeManager)
	k.probeTimer.At(k.noticeOwnWork(t.node, sandbox), probeDue{t, record.ProbeSandboxPLEG})
	k.probeTimer.At(k.noticeOwnWork(t.node, sandbox), probeDue{t, record.ProbeSandboxSync})
	k.probeTimer.At(container, probeDue{t, record.ProbeRunning})
	k.probeTimer.At(k.noticeOwnWork(t.node, container), probeDue{t, record.ProbeContainerPLEG})
	k.probeTimer.At(k.noticeOwnWork(t.node, container), probeDue{t, record.ProbeContainerSync})
}
