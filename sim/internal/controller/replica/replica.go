// Package replica is the controllers of Deployments, StatefulSets and DaemonSets.
// Each keeps a pod in every slot of a set; they differ in what a slot is, in when a
// pod may follow another, and in how they roll.
package replica

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Set is what never changes about a set.
type Set struct {
	*scenario.Workload
	ID      cluster.SetID
	Name    string
	Draws   engine.Key
	MakePod state.PodMaker
	Budgets []*cluster.Budget
	// Adoptees points at an imported set's pods, which are known by time 0. It is nil for any other set.
	Adoptees *[]Adoptee
}

// Adoptee is a pod that a set starts with, and its slot.
type Adoptee struct {
	Pod     state.PodRef
	Ordinal int
}

type set struct {
	Set
	object apiserver.SetEvent
	exists bool
	slots  []*slot
	// outdated holds a Deployment's pods of earlier revisions, and surplus the pods to delete.
	outdated, surplus []*member
	// history has every slot that the set ever had, since a StatefulSet's claims outlive theirs.
	history map[int]*slot
	// changes counts what the status must tell of, and written how many of those it does.
	changes, written int
}

// slot is a place for one pod: an ordinal, which for a DaemonSet is a node.
type slot struct {
	ordinal int
	// pod is nil while a rollout holds the slot back. last is its forerunner.
	pod, last *member
	made      int
	claims    []state.ClaimRef
}

// member is the controller's view of a pod.
type member struct {
	ref      state.PodRef
	slot     *slot
	revision int
	node     cluster.NodeID
	// It is wanted until created. Once it is lost, it no longer fills its slot.
	created, running, lost, deleting, gone bool
	held                                   obstacle
}

type replicas struct {
	*controller.Controller[cluster.SetID]
	kind    scenario.Kind
	sets    map[cluster.SetID]*set
	order   []*set
	members map[state.PodRef]*member
	nodes   []cluster.Node
	status  []cluster.NodeStatus
}

// Start adds the controller of one kind of set to a run.
func Start(env apiserver.Env, kind scenario.Kind, config scenario.Controller, sets []Set, nodes []cluster.Node) {
	c := &replicas{kind: kind, sets: map[cluster.SetID]*set{}, members: map[state.PodRef]*member{}, nodes: nodes}
	for _, spec := range sets {
		s := &set{Set: spec, history: map[int]*slot{}}
		c.sets[spec.ID], c.order = s, append(c.order, s)
	}
	for i := range nodes {
		c.status = append(c.status, nodes[i].Initial)
	}
	c.Controller = controller.New(env, string(kind), config, controller.DefaultRetry(), c.sync)
	engine.NewAction(env.Engine, func(struct{}) { c.adopt() }).At(0, struct{}{})
	env.API.WatchSets(string(kind), c.setChanged)
	env.API.WatchNodes(string(kind), c.nodesChanged)
	env.API.WatchPods(string(kind), apiserver.PodRunning|apiserver.PodFinished|apiserver.PodDeleting|apiserver.PodDeleted, c.podChanged)
}

// adopt is the list that precedes the watches. Each pod waits in its slot's history until its set is heard of.
func (c *replicas) adopt() {
	for _, s := range c.order {
		for _, a := range *cmp.Or(s.Adoptees, new([]Adoptee)) {
			at := &slot{ordinal: a.Ordinal, made: 1}
			at.last = &member{ref: a.Pod, slot: at, created: true}
			if s.history[a.Ordinal], c.members[a.Pod] = at, at.last; c.kind == scenario.KindDeployment {
				c.addSlot(s, a.Ordinal, 0)
			}
		}
	}
}

func (c *replicas) touch(s *set) {
	s.changes++
	c.Queue.Add(s.ID)
}

func (c *replicas) setChanged(ev apiserver.SetEvent) {
	s := c.sets[ev.Set]
	if s == nil {
		return
	}
	rolls, isNew := ev.Revision != s.object.Revision, !s.exists
	s.object, s.exists = ev, !ev.Deleted
	switch {
	case ev.Deleted:
		c.shrink(s, 0)
		s.surplus, s.outdated = append(s.surplus, s.outdated...), nil
	case c.kind == scenario.KindDaemonSet:
		for node := range cluster.NodeID(len(c.nodes)) {
			if isNew && c.status[node]&cluster.Absent == 0 {
				c.cover(s, node, ev.At)
			}
		}
	default:
		c.shrink(s, ev.Replicas)
		c.grow(s, ev.Replicas, ev.At)
	}
	if rolls && c.kind == scenario.KindDeployment {
		c.outdate(s)
	}
	c.touch(s)
}

func (c *replicas) nodesChanged(ev apiserver.NodeEvent) {
	for _, node := range ev.Nodes {
		c.status[node] = ev.Apply(c.status[node])
	}
	for _, s := range c.order {
		if !s.exists || ev.Status == cluster.Cordoned {
			continue
		}
		if c.kind == scenario.KindDaemonSet && ev.Status == cluster.Absent && !ev.On {
			for _, node := range ev.Nodes {
				c.cover(s, node, c.Engine.Now())
			}
		}
		c.Queue.Add(s.ID)
	}
}

// cover gives a DaemonSet a slot on a node, if it selects and tolerates that.
func (c *replicas) cover(s *set, id cluster.NodeID, since engine.Time) {
	if node := &c.nodes[id]; nodematch.Selects(&s.Spec)(node) && !nodematch.Repels(node.Taints, &s.Spec) {
		c.addSlot(s, int(id), since)
	}
}

func (c *replicas) grow(s *set, size int, since engine.Time) {
	for len(s.slots) < size {
		ordinal := len(s.slots)
		if c.kind == scenario.KindDeployment { // its names are never used again
			ordinal = len(s.history)
		}
		c.addSlot(s, ordinal, since)
	}
	s.surplus = slices.DeleteFunc(s.surplus, func(m *member) bool { return m.slot.pod == m })
}

func (c *replicas) addSlot(s *set, ordinal int, since engine.Time) {
	if s.history[ordinal] == nil {
		s.history[ordinal] = &slot{ordinal: ordinal}
	}
	at := s.history[ordinal]
	s.slots = append(s.slots, at)
	if m := at.last; m != nil && !m.lost && !m.deleting { // a scale-down had not reached it yet
		at.pod = m
	} else {
		c.want(s, at, since)
	}
}

// shrink drops the last slots. A Deployment drops first those whose pods do not run.
func (c *replicas) shrink(s *set, size int) {
	if len(s.slots) <= size {
		return
	}
	if c.kind == scenario.KindDeployment {
		slices.SortStableFunc(s.slots, func(a, b *slot) int { return c.health(b.pod) - c.health(a.pod) })
	}
	for _, at := range slices.Backward(s.slots[size:]) {
		if m := c.vacate(at, s.whyFewer()); m != nil {
			s.surplus = append(s.surplus, m)
		}
	}
	s.slots = s.slots[:size]
}

// whyFewer is the reason that a pod gets when its slot is dropped.
func (s *set) whyFewer() string {
	if s.exists {
		return "ScaledDown"
	}
	return "Deleted"
}

// vacate empties a slot, and returns its pod if that exists.
func (c *replicas) vacate(at *slot, why string) *member {
	m := at.pod
	at.pod = nil
	switch {
	case m == nil:
	case m.created:
		at.last = m
		return m
	default:
		delete(c.members, m.ref)
		c.API.Direct().AbandonPod(m.ref, why)
	}
	return nil
}

const available = 3

// health ranks a pod from 0, for none, to available.
func (c *replicas) health(m *member) int {
	switch {
	case m == nil || m.lost:
		return 0
	case !m.created:
		return 1
	case !m.running || c.status[m.node]&cluster.Unreachable != 0:
		return 2
	}
	return available
}

func (c *replicas) want(s *set, at *slot, since engine.Time) {
	name, attempt := state.Name{Base: s.Name, Index: at.ordinal, Retry: at.made}, at.made
	if c.kind == scenario.KindStatefulSet { // it keeps its name, and so its sizes and claims
		name.Retry, attempt = 0, 0
	}
	spec := s.MakePod(name, s.Draws.Index(at.ordinal).Index(attempt))
	spec.Set = s.ID
	if c.kind == scenario.KindDaemonSet {
		spec.Daemon, spec.Home = true, cluster.NodeID(at.ordinal)
	}
	at.made++
	at.pod = &member{ref: c.API.Direct().WantPod(spec, since), slot: at, revision: s.object.Revision}
	c.members[at.pod.ref] = at.pod
	c.Waits.Wait(at.pod.ref, record.StageCreate, record.CauseReplicaController)
}

func (c *replicas) podChanged(ev apiserver.PodEvent) {
	m := c.members[ev.Pod]
	if m == nil {
		return
	}
	s := c.sets[ev.Set]
	defer c.touch(s)
	switch ev.Change {
	case apiserver.PodRunning:
		m.running, m.node = true, ev.Node
		return
	case apiserver.PodFinished:
		s.surplus = append(s.surplus, m)
	case apiserver.PodDeleted:
		delete(c.members, ev.Pod)
		m.gone, m.deleting = true, true
	default:
		m.deleting = true
	}
	if m.lost = true; m.slot.pod == m {
		c.vacate(m.slot, "")
		c.want(s, m.slot, ev.At)
	}
}
