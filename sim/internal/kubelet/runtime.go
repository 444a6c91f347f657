package kubelet

import (
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// askForSlot queues a pod for the node's container runtime.
func (k *kubelets) askForSlot(t task, pod *state.Pod) {
	n := &k.nodes[t.node]
	if n.freeSlots == 0 {
		k.Waits.Wait(t.pod, record.StageKubelet, record.CauseKubelet)
		n.slotQueue.Push(t)
		return
	}
	n.freeSlots--
	k.enterRuntime(t, pod)
}

// enterRuntime starts what comes next: the sandbox if there is none, and then
// either one init container or all the others.
func (k *kubelets) enterRuntime(t task, pod *state.Pod) {
	k.Waits.Work(t.pod, record.StageKubelet, record.CauseKubelet)
	started := int(k.pods.Get(t.pod).started)
	spec := pod.Class.Spec
	done := k.Engine.Now()
	if started == 0 {
		done = done.Add(k.config.SandboxTime.Quantile(pod.Draws.Uniform()))
	}
	sandbox := done
	containers := 1
	if started == len(spec.InitContainers) {
		containers = len(spec.Containers)
	}
	for i := range containers {
		done = done.Add(k.config.ContainerTime.Quantile(pod.Draws.Index(started + i).Uniform()))
		if started+i == 0 {
			k.probeFirstStart(t, sandbox, done)
		}
	}
	k.runtimeDone.At(done, t)
}

// leaveRuntime hands a pod's place in the runtime to the next that waits.
func (k *kubelets) leaveRuntime(t task) {
	k.lookAhead(k.runtimeDone)
	if _, p := k.lookUp(t); p != nil {
		p.started++
		p.startedAt = k.Engine.Now()
		k.noticed.At(k.noticeOwnWork(t.node, p.startedAt), t)
	}
	n := &k.nodes[t.node]
	for n.slotQueue.Len() > 0 {
		next := n.slotQueue.Pop()
		if pod, _ := k.lookUp(next); pod != nil {
			k.enterRuntime(next, pod)
			return
		}
	}
	n.freeSlots++
}

// noticeStart is the relist that finds a pod's latest containers started.
func (k *kubelets) noticeStart(t task) {
	if !k.relistsOnDemand { // Otherwise the pod has only just had its last step.
		k.lookAhead(k.noticed)
	}
	pod, p := k.lookUp(t)
	if pod == nil {
		return
	}
	if int(p.started) <= len(pod.Class.Spec.InitContainers) {
		k.askForSlot(t, pod)
		return
	}
	k.send(status{task: t, kind: running})
}
