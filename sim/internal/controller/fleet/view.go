// Package fleet is what autoscalers of nodes share: a view of the cluster on which to try things out,
// the cloud that their orders go to, and the log of what they did.
package fleet

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/scenario"
)

// View is an autoscaler's own picture of the cluster, fed by its own watches.
type View struct {
	apiserver.Env
	*decide.Cache
	// Pending lists the pods that the scheduler has marked unschedulable, in no order.
	Pending []*Pod
	// Version rises with each change, and DaemonsVersion with each to a DaemonSet.
	Version, DaemonsVersion int

	// OnPod, if it is set, hears of each change to a pod before the view takes it in, or of a new one just after.
	OnPod func(*Pod, apiserver.PodEvent)

	listener Listener
	// hasPlugins is false for an autoscaler that has checks of its own.
	hasPlugins bool
	pods       *state.Column[state.Pod, Pod]
	podsOn     [][]*Pod
	// upcoming holds, for each node that is on order, stand-ins for the pods that DaemonSets will put there.
	upcoming map[cluster.NodeID][]*Pod
	sets     map[cluster.SetID]*workload.Set
	daemons  []*workload.Set
	// revisions has an entry for each DaemonSet that exists.
	revisions map[cluster.SetID]int
	claimView
}

// Listener hears of the changes to a View.
type Listener interface {
	// Ignores picks the pods that the view leaves out.
	Ignores(*state.PodSpec) bool
	// Changed follows every change. The node is the one whose pods or status changed, if any.
	Changed(cluster.NodeID)
	// Marked follows the scheduler's word that a pod fits nowhere.
	Marked(*Pod)
	// Joined tells that a node has joined the cluster, or has left it.
	Joined(node cluster.NodeID, joined bool)
}

// Pod is a pod as an autoscaler knows it.
type Pod struct {
	decide.PodInfo
	Origin  *state.PodSpec
	Decider *decide.Decider
	// Created is before time 0 for an imported pod. Marked is when it was first found unschedulable, or engine.Never.
	Created, Marked engine.Time
	// Bound is its real node, wherever a trial has put it. Nominee is where the scheduler is making room for it.
	Bound, Nominee cluster.NodeID
	// IsReplicated is set if a controller that Kubernetes ships would replace it.
	IsReplicated bool
	IsReady      bool
	// Deleted is when a pod that is Terminating began to be.
	Deleted engine.Time
	claims  []state.ClaimRef
	index   int // in View.Pending
}

// StaysWithNode reports whether the pod belongs to its node, and so is never moved.
func (p *Pod) StaysWithNode() bool { return p.Origin.Daemon || p.Origin.Static }

// Plugins is a scheduler's cache with no pods, and plugin instances that read it.
type Plugins struct {
	Nodes    *cluster.State
	Profiles []profile.Profile
}

// NewView starts the watches of a view.
func NewView(env apiserver.Env, name string, own Plugins, work *workload.Model, listener Listener) *View {
	v := &View{
		Env:        env,
		Cache:      decide.NewCache(own.Nodes, own.Profiles, decide.Config{}, false),
		listener:   listener,
		hasPlugins: len(own.Profiles) > 0,
		pods:       state.NewColumn[Pod](env.Columns.Pods),
		podsOn:     make([][]*Pod, len(own.Nodes.Nodes())),
		upcoming:   map[cluster.NodeID][]*Pod{},
		sets:       map[cluster.SetID]*workload.Set{},
		daemons:    work.DaemonSets,
		revisions:  map[cluster.SetID]int{},
	}
	for _, set := range work.Sets() {
		v.sets[set.ID] = set
	}
	const changes = apiserver.PodCreated | apiserver.PodUnschedulable | apiserver.PodBound | apiserver.PodEnding |
		apiserver.PodRunning | apiserver.PodReadiness
	env.API.WatchPods(name, changes, v.podChanged)
	env.API.WatchNodes(name, v.nodesChanged)
	v.claims = state.NewMap[decide.ClaimInfo](env.Columns.Claims)
	env.API.WatchClaims(name, decide.ClaimChanges, v.claimChanged)
	if len(v.daemons) > 0 {
		env.API.WatchSets(name, v.setChanged)
	}
	return v
}

// SetOf returns the set that a pod belongs to, or nil.
func (v *View) SetOf(p *Pod) *workload.Set { return v.sets[p.Set] }

// PodsOn lists the pods that are bound to a node. Do not change it.
func (v *View) PodsOn(node cluster.NodeID) []*Pod { return v.podsOn[node] }

func (v *View) changed(node cluster.NodeID) {
	v.Version++
	v.listener.Changed(node)
}

func (v *View) podChanged(ev apiserver.PodEvent) {
	if ev.Change == apiserver.PodCreated {
		v.podCreated(ev)
	}
	p := v.pods.Get(ev.Pod)
	if p == nil {
		return
	}
	p.IsReady = ev.Ready
	if v.OnPod != nil {
		v.OnPod(p, ev)
	}
	switch ev.Change {
	case apiserver.PodCreated:
	case apiserver.PodUnschedulable:
		v.podMarked(p, ev)
	case apiserver.PodBound:
		v.dropPending(p)
		v.Resolve(p)
		p.Bound = ev.Node
		v.podsOn[ev.Node] = append(v.podsOn[ev.Node], p)
		v.AddPod(&p.PodInfo, ev.Node, ev.Devices, ev.At)
		v.changed(ev.Node)
	case apiserver.PodRunning, apiserver.PodReadiness:
		if len(p.Budgets) > 0 { // Its budgets may allow more now, or less.
			v.changed(cluster.NoNode)
		}
	case apiserver.PodDeleting:
		p.Deleted = ev.At
		v.SetTerminating(&p.PodInfo)
		v.changed(p.Bound)
	default:
		v.podGone(p)
	}
}

func (v *View) podCreated(ev apiserver.PodEvent) {
	spec := v.API.PodSpec(ev.Pod)
	if ev.Phase.Finished() || v.listener.Ignores(spec) {
		return
	}
	p := v.pods.Reset(ev.Pod)
	v.describe(p, spec)
	p.Ref = ev.Pod
	p.claims = v.API.PodClaims(ev.Pod)
	p.Created = ev.At.Add(-spec.Age)
}

func (v *View) describe(p *Pod, spec *state.PodSpec) {
	*p = Pod{
		PodInfo: decide.PodInfo{
			Pod:       plugins.Pod{Class: spec.Class, Draws: spec.Draws, Set: spec.Set},
			Node:      cluster.NoNode,
			Nominated: cluster.NoNode,
		},
		Origin:       spec,
		Marked:       engine.Never,
		Bound:        cluster.NoNode,
		Nominee:      cluster.NoNode,
		IsReplicated: spec.Job.IsSet() || v.sets[spec.Set] != nil,
	}
	if v.hasPlugins {
		// A pod whose scheduler is not known is tried by the default one's filters.
		p.Decider = cmp.Or(v.DeciderFor(&p.Pod), v.DefaultDecider())
	}
}

func (v *View) podMarked(p *Pod, ev apiserver.PodEvent) {
	if p.Origin.Daemon { // No new node would help it.
		return
	}
	if p.Marked == engine.Never {
		p.Marked = ev.At
		p.index = len(v.Pending)
		v.Pending = append(v.Pending, p)
	}
	p.Nominee = ev.Node
	v.changed(cluster.NoNode)
	v.listener.Marked(p)
}

func (v *View) dropPending(p *Pod) {
	if p.Marked == engine.Never {
		return
	}
	last := v.Pending[len(v.Pending)-1]
	last.index = p.index
	v.Pending[p.index] = last
	v.Pending = v.Pending[:len(v.Pending)-1]
	p.Marked = engine.Never
}

func (v *View) podGone(p *Pod) {
	v.dropPending(p)
	if p.Bound != cluster.NoNode {
		v.RemovePod(&p.PodInfo)
		v.podsOn[p.Bound] = slices.DeleteFunc(v.podsOn[p.Bound], func(other *Pod) bool { return other == p })
	}
	v.pods.Drop(p.Ref)
	v.changed(p.Bound)
}

func (v *View) nodesChanged(ev apiserver.NodeEvent) {
	if ev.Status == cluster.DeletionCandidate { // No filter looks at it.
		return
	}
	for _, node := range ev.Nodes {
		if ev.Status == cluster.Absent {
			v.dropStandIns(node)
		}
		v.SetStatus(node, ev.Apply(v.Status(node)))
		v.NodeChanged(node)
		if ev.Status == cluster.Absent {
			v.listener.Joined(node, !ev.On)
		}
		v.changed(node)
	}
	if ev.Status == cluster.Absent {
		v.NodeSetChanged(ev.Nodes...)
	}
}

func (v *View) setChanged(ev apiserver.SetEvent) {
	if set := v.sets[ev.Set]; set == nil || set.Kind != scenario.KindDaemonSet {
		return
	}
	v.DaemonsVersion++
	v.revisions[ev.Set] = ev.Revision
	if ev.Deleted {
		delete(v.revisions, ev.Set)
	}
	v.changed(cluster.NoNode)
}

// Check recounts the cache from the pods that the view knows, which also shows that every trial was undone.
func (v *View) Check() error {
	recount := cluster.NewState(v.Resources(), v.Nodes())
	for node := range cluster.NodeID(len(v.podsOn)) {
		for _, p := range slices.Concat(v.podsOn[node], v.upcoming[node]) {
			recount.Add(node, p.Class, p.Devices)
		}
	}
	return state.Matches(&v.View, &recount.View)
}
