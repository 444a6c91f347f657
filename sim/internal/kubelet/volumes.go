package kubelet

import (
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
)

// Follows WaitForAttachAndMount in pkg/kubelet/volumemanager, v1.37.

// awaitingVolumes holds the pods that cannot start before a volume is attached to their node.
type awaitingVolumes map[state.Attachment][]task

func (k *kubelets) startVolumes() {
	k.awaiting = awaitingVolumes{}
	k.API.WatchClaims("kubelet", apiserver.ClaimAttached, func(ev apiserver.ClaimEvent) {
		attachment := state.Attachment{Claim: ev.Claim, Node: ev.Node}
		tasks := k.awaiting[attachment]
		delete(k.awaiting, attachment)
		for _, t := range tasks {
			if pod, _ := k.lookUp(t); pod != nil {
				k.setUpPod(t, pod)
			}
		}
	})
}

// awaitVolumes reports whether a pod lacks a volume. If so, its set-up goes on once that is attached.
// Until then, the controller that attaches it says what the pod waits for.
func (k *kubelets) awaitVolumes(t task, pod *state.Pod) bool {
	for _, ref := range pod.Claims {
		attachment := state.Attachment{Claim: ref, Node: t.node}
		if k.cluster.Claims.Get(ref).Attaches() && !k.cluster.IsAttached(attachment) {
			k.awaiting[attachment] = append(k.awaiting[attachment], t)
			return true
		}
	}
	return false
}
