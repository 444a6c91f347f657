package kubelet

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// obstacle is why a bound pod cannot start.
type obstacle string

func (o obstacle) String() string { return string(o) }

const (
	nodeIsDown   obstacle = "its node is down"
	volumeIsLost obstacle = "its volume was lost with a disk"
)

func (k *kubelets) isDown(node cluster.NodeID) bool {
	return k.cluster.Status(node)&(cluster.Down|cluster.Absent) != 0
}

// block records that a pod waits for an obstacle to go.
func (k *kubelets) block(ref state.PodRef, why obstacle) {
	cause := record.CauseNodeFailure
	if why == volumeIsLost {
		cause = record.CauseDiskCapacity
	}
	k.Waits.Wait(ref, record.StageKubelet, cause)
	k.Waits.Explain(ref, why)
}

// setDown powers nodes off, or on again. Their containers die with them. Afterwards
// a pod that runs for ever is restarted in place, and any other that had begun has failed.
func (k *kubelets) setDown(nodes []cluster.NodeID, down bool) {
	for _, node := range nodes {
		change := apiserver.NodeEvent{Status: cluster.Down, On: down}
		k.cluster.SetStatus(node, change.Apply(k.cluster.Status(node)))
	}
	for _, ref := range k.cluster.PodsOn(nodes...) {
		pod := k.cluster.Pods.Get(ref)
		t := k.interrupt(ref, pod)
		if down {
			k.API.Direct().HaltPod(ref, true)
			k.block(ref, nodeIsDown)
		} else {
			k.restartPod(t, pod)
		}
	}
}

// restartPod takes up a pod whose node has just come back.
func (k *kubelets) restartPod(t task, pod *state.Pod) {
	k.Waits.Explain(t.pod, nil)
	switch {
	case pod.Deleting:
		k.stop(t.pod, pod)
	case pod.Phase.Finished():
		// Its status is final.
	case pod.Phase == record.PhasePending:
		k.admit(t.pod, pod)
	case k.API.HasLostVolume(t.pod):
		k.report(status{task: t, kind: lostVolume})
	case pod.Duration == state.RunsForever:
		k.restartInPlace(t, pod)
	default:
		k.report(status{task: t, kind: lostNode})
	}
}

// restartInPlace starts a pod's containers again. It keeps its phase, but has to become Ready anew.
func (k *kubelets) restartInPlace(t task, pod *state.Pod) {
	_ = k.API.Direct().SetPodReady(t.pod, false) // It can only fail if the pod has gone.
	k.API.Direct().HaltPod(t.pod, false)
	sandbox := k.config.SandboxTime.Quantile(pod.Draws.Uniform())
	container := k.config.ContainerTime.Quantile(pod.Draws.Index(0).Uniform())
	k.pods.Get(t.pod).startedAt = k.Engine.Now().Add(sandbox).Add(container)
	k.follow(t)
}

// loseVolume fails a pod whose data has gone, if it is on a working node.
func (k *kubelets) loseVolume(ref state.PodRef) {
	pod := k.cluster.Pods.Get(ref)
	if pod != nil && pod.Admitted && !pod.Deleting && !k.isDown(pod.Node) {
		k.report(status{task: k.interrupt(ref, pod), kind: lostVolume})
	}
}
