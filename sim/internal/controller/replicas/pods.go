// Package replicas is what the controllers of Deployments, StatefulSets and DaemonSets share: a view of their
// pods, and the calls that create and delete them.
//
// The real controllers walk all of a set's pods at each sync. These keep counts and indexes up to date as each pod
// changes, so that a rollout of n replicas costs in proportion to n.
package replicas

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// Pod is a controller's view of a pod. N is what that controller notes of it.
type Pod[N any] struct {
	Status
	Notes    N
	Ref      state.PodRef
	Revision int
	// Since is when the pod became Ready, or before that when it was created.
	Since engine.Time

	minReady  time.Duration
	available engine.Event
	heldBy    Obstacle
	refusal   apiserver.Refusal
}

// Status is what changes about a pod.
type Status struct {
	Node cluster.NodeID
	// A pod is only wanted until it is Created.
	Created, Running, Ready bool
	// PastMinReady is set once it has been Ready for its set's minReadySeconds.
	PastMinReady bool
	// DeleteSent is set from when the controller decides to delete it, and Terminating once the watch shows that.
	DeleteSent, Terminating bool
	Finished, Failed, Gone  bool
}

// IsLeaving reports whether the pod is being deleted, or has been.
func (s Status) IsLeaving() bool { return s.DeleteSent || s.Terminating }

// IsActive reports whether the pod exists, and counts as one of its set's replicas.
func (s Status) IsActive() bool { return s.Created && !s.IsLeaving() && !s.Finished }

// IsAvailable reports whether a rollout can count on the pod.
func (s Status) IsAvailable() bool { return s.IsActive() && s.PastMinReady }

// Pods follows the pods of one controller.
type Pods[N any] struct {
	apiserver.Env
	byRef *state.Map[state.Pod, *Pod[N]]
	// changed follows every change to a pod's Status, which took place at the given time.
	changed        func(pod *Pod[N], was Status, at engine.Time)
	minReadyPassed *engine.Action[*Pod[N]]
}

// Watch starts to follow the pods that Want and Adopt return.
func Watch[N any](env apiserver.Env, name string, changed func(pod *Pod[N], was Status, at engine.Time)) *Pods[N] {
	p := &Pods[N]{Env: env, byRef: state.NewMap[*Pod[N]](env.Columns.Pods), changed: changed}
	p.minReadyPassed = engine.NewAction(env.Engine, func(pod *Pod[N]) {
		p.edit(pod, func() { pod.PastMinReady = true })
	}, engine.Driving)
	const changes = apiserver.PodBound | apiserver.PodRunning | apiserver.PodReadiness | apiserver.PodEnding
	env.API.WatchPods(name, changes, p.podChanged)
	return p
}

func (p *Pods[N]) edit(pod *Pod[N], change func()) {
	was := pod.Status
	change()
	p.changed(pod, was, p.Engine.Now())
}

func (p *Pods[N]) podChanged(ev apiserver.PodEvent) {
	found := p.byRef.Get(ev.Pod)
	if found == nil {
		return
	}
	pod := *found
	was := pod.Status
	pod.Node = ev.Node
	pod.Running = ev.Phase == record.PhaseRunning
	pod.Finished = ev.Phase.Finished()
	pod.Failed = ev.Phase == record.PhaseFailed
	pod.Gone = ev.Change == apiserver.PodDeleted
	pod.Terminating = pod.Terminating || pod.Gone || ev.Change == apiserver.PodDeleting
	if isReady := ev.Ready && !pod.Terminating; isReady != pod.Ready {
		p.setReady(pod, isReady, ev.At)
	}
	if pod.Gone {
		p.byRef.Drop(ev.Pod)
	}
	if pod.Status != was {
		p.changed(pod, was, ev.At)
	}
}

func (p *Pods[N]) setReady(pod *Pod[N], isReady bool, at engine.Time) {
	p.minReadyPassed.Cancel(&pod.available)
	pod.Ready = isReady
	pod.PastMinReady = false
	if !isReady {
		return
	}
	pod.Since = at
	// The time at which it became Ready is stored in whole seconds.
	if due := at.Truncate(time.Second).Add(pod.minReady); due > p.Engine.Now() {
		pod.available = p.minReadyPassed.At(due, pod)
	} else {
		pod.PastMinReady = true
	}
}

// Adopt takes in an imported pod. Its controller is told of it as of a new one.
func (p *Pods[N]) Adopt(set *workload.Set, adopted workload.Adopted, notes N) {
	pod := p.add(set, adopted.Pod, adopted.Revision, notes)
	p.edit(pod, func() {
		pod.Created = true
		pod.Node = adopted.Node
		pod.Running = adopted.Node != cluster.NoNode
		pod.Terminating = adopted.Terminating
		pod.Ready = adopted.Ready && !adopted.Terminating
		pod.PastMinReady = pod.Ready
		pod.Since = engine.Time(-adopted.Age)
	})
}

func (p *Pods[N]) add(set *workload.Set, ref state.PodRef, revision int, notes N) *Pod[N] {
	pod := &Pod[N]{Status: Status{Node: cluster.NoNode}, Notes: notes, Ref: ref, Revision: revision, minReady: set.MinReady}
	*p.byRef.Ensure(ref) = pod
	return pod
}

// Want starts the clock on a pod that has been due since a time.
func (p *Pods[N]) Want(set *workload.Set, spec state.PodSpec, since engine.Time, notes N) *Pod[N] {
	pod := p.add(set, p.API.Direct().WantPod(spec, since), int(spec.Revision), notes)
	p.Waits.Wait(pod.Ref, record.StageCreate, record.CauseReplicaController)
	return pod
}

// Redraw gives a wanted pod the spec of another revision.
func (p *Pods[N]) Redraw(pod *Pod[N], spec state.PodSpec) {
	pod.Revision = int(spec.Revision)
	p.API.Direct().RespecifyPod(pod.Ref, spec)
}

// Abandon gives up on a wanted pod.
func (p *Pods[N]) Abandon(pod *Pod[N], why string) {
	p.byRef.Drop(pod.Ref)
	pod.Gone = true
	p.API.Direct().AbandonPod(pod.Ref, why)
}

// Obstacle is the rule of its set that keeps a pod from being created. It is empty if there is none.
type Obstacle string

// PreviousInTheWay is the obstacle of a pod whose name, or place on a node, another still holds.
const PreviousInTheWay Obstacle = "the pod that it replaces has not gone"

// EarlierPodIsDown is the obstacle of a pod of an ordered StatefulSet.
const EarlierPodIsDown Obstacle = "an earlier pod of its StatefulSet is not Ready"

func (o Obstacle) String() string { return string(o) }

// Hold tells the ledger what a wanted pod waits for.
func (p *Pods[N]) Hold(pod *Pod[N], obstacle Obstacle) {
	if pod.heldBy == obstacle {
		return
	}
	pod.heldBy = obstacle
	pod.refusal = nil
	switch obstacle {
	case "":
		p.Waits.Wait(pod.Ref, record.StageCreate, record.CauseReplicaController)
		p.Waits.Explain(pod.Ref, nil)
		return
	case EarlierPodIsDown:
		p.Waits.WaitInOrder(pod.Ref)
	default:
		p.Waits.Wait(pod.Ref, record.StageCreate, record.CauseWorkloadPolicy)
	}
	p.Waits.Explain(pod.Ref, obstacle)
}
