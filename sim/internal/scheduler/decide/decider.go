// Package decide picks a node for a pod: sampling, filters, scores and ties. It
// takes no virtual time; the scheduler charges that.
//
// It gives the answers of a scheduler that asks every plugin about every node, but
// remembers them for each class of pod, and asks again only about nodes that have
// changed. Nodes are held in search order, in blocks of 64, so that a decision
// mostly counts bits.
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

// Decider decides over a view, whose owner must report each change to it.
type Decider struct {
	// Gates is set if scheduling gates hold back the pods of its profile.
	Gates bool

	view       *cluster.View
	filters    []filter
	scorers    []profile.Scorer
	picker     profile.Scorer
	preemption *profile.Preemption
	cache      *Cache // nil for a Decider that stands alone
	heapTies   bool
	percentage int
	ties       engine.Stream
	rank       []int // by node, for fixed ties; else nil

	order    []cluster.NodeID // the nodes that are present, in search order
	position []int32          // by node, or -1
	start    int              // where the next search begins
	enough   int              // feasible nodes that end a search

	memos   memos
	names   names
	concern concern
	trials  map[*cluster.Class][]trial

	// Buffers that keep a decision from allocating.
	spans, stale, best []span
	freeable           []cluster.NodeID
	batch, single      batch
	diagnosis          Diagnosis
}

// New returns a Decider.
func New(view *cluster.View, config Config) *Decider {
	d := &Decider{Gates: config.Profile.Gates, view: view, scorers: config.Profile.Scorers, percentage: config.Percentage, ties: config.Draws.Stream()}
	d.picker = devicePicker(d.scorers)
	filters, reasons := newFilters(config.Profile.Filters)
	d.filters, d.diagnosis = filters, Diagnosis{filters: filters, counts: make([]int32, reasons)}
	d.preemption, d.single, d.heapTies = config.Profile.Preemption, newBatch(1), config.Ties == scenario.TiesHeap
	if config.Ties == scenario.TiesFixed {
		d.rank = rand.New(&d.ties).Perm(len(view.Nodes()))
	}
	d.names.honoured = slices.ContainsFunc(filters, func(f filter) bool { return f.name == nodeAffinity })
	d.NodesJoined()
	return d
}

// NodeChanged must follow each change to a node in the view.
func (d *Decider) NodeChanged(node cluster.NodeID) {
	if position := d.position[node]; position >= 0 {
		d.memos.logChange(position)
	}
}

// NodesJoined must follow each change to the set of nodes that are present.
func (d *Decider) NodesJoined() {
	d.order = searchOrder(d.view)
	d.start %= max(1, len(d.order))
	d.position = make([]int32, len(d.view.Nodes()))
	for i := range d.position {
		d.position[i] = -1
	}
	for position, node := range d.order {
		d.position[node] = int32(position)
	}
	d.enough = enoughNodes(len(d.order), d.percentage)
	if len(d.scorers) == 0 {
		d.enough = 1
	}
	d.memos = newMemos(len(d.order))
	d.batch = newBatch(len(d.order))
}

// Decide picks a node, and moves the start of the next search on.
func (d *Decider) Decide(pod *plugins.Pod) Decision {
	if named, narrowed := d.namedNodes(pod); narrowed {
		return d.decideAmong(pod, named)
	}
	m := d.memoFor(pod)
	found, examined := d.search(pod, m, d.enough)
	if found == 0 {
		return Decision{Node: cluster.NoNode, Diagnosis: d.diagnose(pod, m), Examined: examined}
	}
	d.start = (d.start + examined) % len(d.order)
	return Decision{Node: d.pick(pod, m, found), Examined: examined}
}

// Refuse returns the decision on a pod that is turned away before any node is tried.
// No event in the cluster wakes it.
func (d *Decider) Refuse(why string, cause record.Cause) Decision {
	return Decision{Node: cluster.NoNode, Diagnosis: &Diagnosis{Cause: cause, Wakes: plugins.NodeJoined, nodes: len(d.order), refusal: why}}
}

// Probe says why a pod fits nowhere, or returns nil. It changes no later decision.
func (d *Decider) Probe(pod *plugins.Pod) *Diagnosis {
	if named, narrowed := d.namedNodes(pod); narrowed {
		return d.diagnoseAmong(pod, named)
	}
	m := d.memoFor(pod)
	if found, _ := d.search(pod, m, 1); found > 0 {
		return nil
	}
	return d.diagnose(pod, m)
}
