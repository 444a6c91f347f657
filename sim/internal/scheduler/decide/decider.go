// Package decide picks a node for a pod: sampling, filters, scores and ties. It
// takes no virtual time; the scheduler charges that.
//
// It gives the answers of a scheduler that asks every plugin about every node, but
// remembers them for each class of pod, and asks again only about nodes that have
// changed. The search order is cut into blocks of 64 nodes, so that a decision
// mostly counts bits. memo.go tells how.
//
// Follows pkg/scheduler/schedule_one.go, v1.37.
package decide

import (
	"math/rand/v2"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Config is how a Decider searches.
type Config struct {
	Profile profile.Profile
	// Percentage of the nodes to find feasible before stopping. 0 adapts to the cluster's size.
	Percentage int
	Ties       scenario.Ties
	Draws      engine.Key
}

// Decision is the outcome of one attempt to place a pod.
type Decision struct {
	// Node is cluster.NoNode if the pod fits nowhere, and then Diagnosis says why.
	Node      cluster.NodeID
	Diagnosis *Diagnosis
	// Examined counts the nodes that the real search would have looked at.
	Examined int
}

// Decider runs one profile's plugins over a view, whose owner must report each change to it.
type Decider struct {
	// Gates is set if scheduling gates hold back the pods of its profile.
	Gates bool

	view         *cluster.View
	cache        *Cache // nil for a Decider that stands alone
	filters      []filter
	scorers      []profile.Scorer
	devicePicker profile.Scorer
	preemption   *profile.Preemption
	preemptor    plugins.Preemptor // It may be nil.
	percentage   int

	heapTies bool
	ties     engine.Stream
	rank     []int // by node, for fixed ties; else nil

	nodeTree
	start       int // the position at which the next search begins
	nodesToFind int // the number of feasible nodes that ends a search

	memos      memos
	preFilter  preFilter
	relevant   relevantFilters
	candidates map[*cluster.Class][]cachedCandidate

	// Buffers that keep a decision from allocating.
	spans, stale, best []span
	potential          []cluster.NodeID
	batch, single      batch
	diagnosis          Diagnosis
}

// New returns a Decider.
func New(view *cluster.View, config Config) *Decider {
	slots := len(view.Nodes())
	filters, reasons := newFilters(config.Profile.Filters)
	d := &Decider{
		Gates:        config.Profile.Gates,
		view:         view,
		filters:      filters,
		scorers:      config.Profile.Scorers,
		devicePicker: heaviestDevicePicker(config.Profile.Scorers),
		preemption:   config.Profile.Preemption,
		preemptor:    config.Profile.Preemptor,
		percentage:   config.Percentage,
		heapTies:     config.Ties == scenario.TiesHeap,
		ties:         config.Draws.Stream(),
		nodeTree:     newNodeTree(view.Nodes()),
		batch:        newBatch(slots),
		single:       newBatch(1),
		diagnosis:    Diagnosis{filters: filters, counts: make([]int32, reasons), inReach: make([]int32, reasons)},
	}
	d.memos = newMemos(slots, d.blocks)
	d.preFilter.enabled = slices.ContainsFunc(filters, func(f filter) bool { return f.name == nodeAffinity })
	if config.Ties == scenario.TiesFixed {
		d.rank = rand.New(&d.ties).Perm(slots)
	}
	all := make([]cluster.NodeID, slots)
	for i := range all {
		all[i] = cluster.NodeID(i)
	}
	d.NodeSetChanged(all...)
	return d
}

// NodeChanged must follow each change to a node in the view, whether or not the node is present.
func (d *Decider) NodeChanged(node cluster.NodeID) { d.memos.nodeChanged(node, d.position[node]) }

// NodeSetChanged must also follow when the given nodes have joined or left. What is known of the others is kept.
func (d *Decider) NodeSetChanged(nodes ...cluster.NodeID) {
	for _, node := range nodes {
		d.update(node, d.view.Status(node)&cluster.Absent == 0)
	}
	d.start %= max(1, d.present)
	d.nodesToFind = numFeasibleNodesToFind(d.present, d.percentage)
	if len(d.scorers) == 0 {
		d.nodesToFind = 1
	}
}

// updateOrder must come before any use of the search order or the memos. Laying the order out takes a step for
// every node, and an autoscaler adds and removes nodes by the thousand in its trials without ever searching.
func (d *Decider) updateOrder() {
	if d.isOutdated {
		d.memos.nodeSetChanged(d.reorder())
	}
}

// Decide picks a node, and moves the start of the next search on.
func (d *Decider) Decide(pod *plugins.Pod) Decision {
	d.updateOrder()
	if named, narrowed := d.namedNodes(pod); narrowed {
		return d.decideAmong(pod, named)
	}
	m := d.memoFor(pod)
	found, examined := d.search(pod, m, d.nodesToFind)
	if found == 0 {
		return Decision{Node: cluster.NoNode, Diagnosis: d.diagnose(pod, m), Examined: examined}
	}
	d.start = (d.start + examined) % len(d.order)
	return Decision{Node: d.selectHost(pod, m, found), Examined: examined}
}

// FailsAsItsClass reports whether a failure of this pod tells how each pod of its class would fail on the same
// view, and leaves no trace. A search among named nodes does leave one: it moves the start of the next.
func (d *Decider) FailsAsItsClass(pod *plugins.Pod) bool {
	_, narrowed := d.namedNodes(pod)
	return !narrowed && d.relevantTo(pod).byClass
}

// Refuse returns the decision on a pod that is turned away before any node is tried.
// Of the events in the cluster, only a new node requeues it.
func (d *Decider) Refuse(why string, cause record.Cause) Decision {
	diagnosis := &Diagnosis{Cause: cause, Wakes: plugins.NodeJoined, nodes: d.present, preFilterMessage: why}
	return Decision{Node: cluster.NoNode, Diagnosis: diagnosis}
}

// Probe says why a pod fits nowhere, or returns nil. It changes no later decision.
func (d *Decider) Probe(pod *plugins.Pod) *Diagnosis {
	d.updateOrder()
	if named, narrowed := d.namedNodes(pod); narrowed {
		return d.diagnoseAmong(pod, named)
	}
	m := d.memoFor(pod)
	if found, _ := d.search(pod, m, 1); found > 0 {
		return nil
	}
	return d.diagnose(pod, m)
}
