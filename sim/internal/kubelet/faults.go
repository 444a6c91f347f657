package kubelet

import (
	"slices"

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

func (k *Kubelets) strand(ref state.PodRef, why obstacle) {
	cause := record.CauseKubelet
	if why == volumeIsLost {
		cause = record.CauseDiskCapacity
	}
	k.Waits.Wait(ref, record.StageKubelet, cause)
	k.Waits.Explain(ref, why)
}

func (k *Kubelets) hasLostVolume(pod *state.Pod) bool {
	return slices.ContainsFunc(pod.Claims, func(ref state.ClaimRef) bool { return k.cluster.Claims.Get(ref).Phase == record.ClaimLost })
}

// SetDown powers nodes off, or on again. Their containers die with them. Afterwards
// a pod that runs for ever is restarted in place, and any other that had begun has failed.
func (k *Kubelets) SetDown(nodes []cluster.NodeID, down bool) {
	hit := make([]bool, len(k.nodes))
	for _, node := range nodes {
		hit[node] = true
		k.cluster.SetStatus(node, apiserver.NodeEvent{Status: cluster.Down, On: down}.Apply(k.cluster.Status(node)))
	}
	for _, ref := range k.cluster.Pods.Select(func(pod *state.Pod) bool { return pod.Node != cluster.NoNode && hit[pod.Node] && pod.Exists() }) {
		pod := k.cluster.Pods.Get(ref)
		t := k.interrupt(ref, pod)
		if down {
			k.API.Direct().HaltPod(ref, true)
			k.strand(ref, nodeIsDown)
		} else {
			k.recover(t, pod)
		}
	}
}

func (k *Kubelets) recover(t task, pod *state.Pod) {
	k.Waits.Explain(t.pod, nil)
	switch {
	case pod.Deleting:
		k.stop(t.pod, pod)
	case pod.Phase.Finished():
	case pod.Phase == record.PhasePending:
		k.admit(t.pod, pod)
	case k.hasLostVolume(pod):
		k.report(status{task: t, news: lostVolume})
	case pod.Duration == state.RunsForever:
		k.API.Direct().HaltPod(t.pod, false)
	default:
		k.report(status{task: t, news: lostNode})
	}
}

// LoseVolume fails a pod whose data has gone, if it is on a working node.
func (k *Kubelets) LoseVolume(ref state.PodRef) {
	if pod := k.cluster.Pods.Get(ref); pod != nil && pod.Admitted && !pod.Deleting && k.cluster.Status(pod.Node)&cluster.Down == 0 {
		k.report(status{task: k.interrupt(ref, pod), news: lostVolume})
	}
}
