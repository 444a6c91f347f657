// Package kubelet is every node's kubelet: it admits a bound pod against the true
// state, starts it, notices its exit, and reports each through its own token bucket.
//
// Follows pkg/kubelet, v1.37: lifecycle/predicate.go for admission, images/puller.go for pulls,
// pleg/generic.go for the relist, and status/status_manager.go for status updates.
package kubelet

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/prefetch"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// kubelets is the actor.
type kubelets struct {
	apiserver.Env
	config          scenario.Kubelet
	relistsOnDemand bool
	cluster         *state.Cluster
	nodes           []node
	pods            *state.Column[state.Pod, progress]

	setUp, runtimeDone, noticed *engine.Action[task]
	awaiting                    awaitingVolumes
	puller
	prober
	reporter
}

// node is one kubelet.
type node struct {
	client apiserver.Client
	// relistOffset is where in the period this node's relists fall.
	relistOffset time.Duration
	// freeSlots is how many more pods the container runtime can work on at once.
	freeSlots int
	slotQueue pqueue.Ring[task]
}

// progress is how far a pod has come on its node.
type progress struct {
	// epoch changes when the pod is interrupted, which cancels the tasks under way.
	epoch uint32
	// started counts the init containers that have been started, plus one once the rest have.
	started   int32
	next      statusKind
	startedAt engine.Time
	// timer is for the next status of a pod that runs.
	timer engine.Event
}

// task is a step under way for a pod.
type task struct {
	pod   state.PodRef
	node  cluster.NodeID
	epoch uint32
}

// Start adds the kubelets to a run. They report their start-up probes to probes, unless that is nil.
func Start(env apiserver.Env, sc *scenario.Scenario, c *state.Cluster, probes func(*record.ProbeHit) error) actor.Hooks {
	config := sc.Kubelet
	k := &kubelets{
		Env:     env,
		config:  config,
		cluster: c,
		nodes:   state.NewNodeColumn[node](env.Columns.Nodes, 1),
		pods:    state.NewColumn[progress](env.Columns.Pods),
	}
	k.relistsOnDemand = ptr.Deref(config.RelistOnDemand, sc.Scheduler.Model != scenario.ModelLegacy)
	offsets := env.Draws.Name("relist")
	for i := range k.nodes {
		k.nodes[i] = node{
			client:       apiserver.NewClient(config.QPS, config.Burst),
			relistOffset: time.Duration(offsets.Index(i).Uniform() * float64(config.RelistPeriod)),
			freeSlots:    config.RuntimeSlots,
		}
	}
	k.runtimeDone = engine.NewAction(env.Engine, k.leaveRuntime)
	k.noticed = engine.NewAction(env.Engine, k.noticeStart)
	k.setUp = engine.NewAction(env.Engine, k.pullImages)
	k.startVolumes()
	k.startPuller()
	k.startReporter()
	env.API.WatchPodsByNode("kubelet", apiserver.PodBound|apiserver.PodDeleting, k.podChanged)
	k.sendProbes(probes)
	return actor.Hooks{PowerChanged: k.setDown, VolumeLost: k.loseVolume}
}

// lookUp returns a task's pod and its progress, or nil if the pod has gone or was interrupted since the task began.
func (k *kubelets) lookUp(t task) (*state.Pod, *progress) {
	if p := k.pods.Get(t.pod); p != nil && p.epoch == t.epoch {
		if pod := k.cluster.Pods.Get(t.pod); pod != nil && pod.Exists() {
			return pod, p
		}
	}
	return nil, nil
}

// lookAhead prefetches for an action's next step. Hundreds of other pods
// have had their turn since that pod's last, and pushed it out of the processor's cache.
func (k *kubelets) lookAhead(steps *engine.Action[task]) {
	if next, ok := steps.Next(); ok {
		k.pods.Prefetch(next.pod)
		k.cluster.Pods.PrefetchAlone(next.pod)
		k.Waits.Prefetch(next.pod)
		prefetch.Value(&k.nodes[next.node])
	}
}

// interrupt cancels whatever is under way for a pod, and returns a task for what follows.
func (k *kubelets) interrupt(ref state.PodRef, pod *state.Pod) task {
	p := k.pods.Get(ref)
	if p == nil {
		p = k.pods.Reset(ref)
	} else {
		k.due.Cancel(&p.timer)
	}
	*p = progress{epoch: p.epoch + 1}
	return task{ref, pod.Node, p.epoch}
}

func (k *kubelets) podChanged(ev apiserver.PodEvent) {
	pod := k.cluster.Pods.Get(ev.Pod)
	if pod == nil || !pod.Exists() {
		return
	}
	switch {
	case k.isDown(ev.Node):
		k.block(ev.Pod, nodeIsDown)
	case ev.Change == apiserver.PodDeleting:
		k.stop(ev.Pod, pod)
	case pod.Deleting:
		// The pod is not started, since the event of its deletion is on its way.
	case k.pods.Get(ev.Pod) != nil:
		// The node came back before this event arrived, and its kubelet took up the pod then.
	case pod.Restored:
		k.follow(k.interrupt(ev.Pod, pod))
	default:
		k.admit(ev.Pod, pod)
	}
}

// admit rejects a pod that does not fit the node's true state, and otherwise begins to start it.
func (k *kubelets) admit(ref state.PodRef, pod *state.Pod) {
	t := k.interrupt(ref, pod)
	k.probe(t, record.ProbeConfigChange)
	if !pod.Admitted {
		if lacking, short := k.cluster.Shortage(pod.Node, pod.Class, pod.Devices); short {
			k.report(status{task: t, kind: rejected, lacking: lacking})
			return
		}
		k.cluster.Admit(pod)
	}
	if k.API.HasLostVolume(ref) {
		k.block(ref, volumeIsLost)
		return
	}
	k.setUpPod(t, pod)
}

// setUpPod begins to start an admitted pod, once it has its volumes.
func (k *kubelets) setUpPod(t task, pod *state.Pod) {
	if k.awaitVolumes(t, pod) {
		return
	}
	if takes := k.config.SetupTime.Quantile(pod.Draws.Index(-1).Uniform()); takes > 0 {
		k.Waits.Work(t.pod, record.StageKubelet, record.CauseKubelet)
		k.setUp.After(takes, t)
	} else {
		k.pullImages(t)
	}
}

// nextRelist returns when a node's kubelet notices what happened at a time.
func (k *kubelets) nextRelist(id cluster.NodeID, at engine.Time) engine.Time {
	period := k.config.RelistPeriod
	if period == 0 {
		return at
	}
	wait := k.nodes[id].relistOffset - at.Sub(0)%period
	if wait < 0 {
		wait += period
	}
	return at.Add(wait)
}
