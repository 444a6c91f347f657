package decide

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
)

// Trial asks "what if?" of a Cache: it moves pods and adds nodes, says what would then fit, and is undone.
// It does what Fork and Revert do for Cluster Autoscaler's snapshot.
//
// A trial changes the cache in place, so the plugins see it like any other change. While one is open,
// use the cache only through it, or through a further trial inside it. A trial that is undone has
// changed no later decision. It reserves no space on disks.
type Trial struct {
	cache *Cache
	depth int32 // 1 for the outermost
	moved []origin
	// toggled lists the nodes that it has added or removed.
	toggled []cluster.NodeID
	// tellsMemos is set once a question has needed the memos. Until then they are told of nothing, so
	// that preemption can try hundreds of nodes for a pod, and leave the answers on all of them valid.
	tellsMemos bool
}

// origin is where a pod was before a trial first moved it.
type origin struct {
	pod     *PodInfo
	node    cluster.NodeID
	movedBy int32
	devices cluster.Devices
}

// BeginTrial opens a trial, which is inside any that is open already.
func (c *Cache) BeginTrial() *Trial {
	if c.openTrials == len(c.trials) {
		c.trials = append(c.trials, &Trial{cache: c, depth: int32(c.openTrials + 1)})
	}
	c.openTrials++
	return c.trials[c.openTrials-1]
}

// Place puts a pod on a node, whether or not it fits, and takes it off any node that it is on.
func (t *Trial) Place(p *PodInfo, node cluster.NodeID, devices cluster.Devices) {
	if p.movedBy != t.depth {
		t.moved = append(t.moved, origin{pod: p, node: p.Node, movedBy: p.movedBy, devices: p.Devices})
		p.movedBy = t.depth
	}
	t.move(p, node, devices)
}

// Remove takes a pod off its node.
func (t *Trial) Remove(p *PodInfo) { t.Place(p, cluster.NoNode, 0) }

// AddNode makes an absent node join.
func (t *Trial) AddNode(node cluster.NodeID) {
	if t.cache.Status(node)&cluster.Absent != 0 {
		t.toggle(node)
	}
}

// RemoveNode makes a node leave. Any pods that it has stay counted on it.
func (t *Trial) RemoveNode(node cluster.NodeID) {
	if t.cache.Status(node)&cluster.Absent == 0 {
		t.toggle(node)
	}
}

func (t *Trial) toggle(node cluster.NodeID) {
	c := t.cache
	t.toggled = append(t.toggled, node)
	c.SetStatus(node, c.Status(node)^cluster.Absent)
	c.NodeChanged(node)
	c.NodeSetChanged(node)
}

// Fits reports whether a pod that has no node passes a profile's filters on the given one.
func (t *Trial) Fits(d *Decider, p *PodInfo, node cluster.NodeID) bool {
	if !d.isPresent[node] || p.Only != nil && *p.Only != node {
		return false
	}
	return d.filterNode(&p.Pod, node) == accepted
}

// FeasibleNodes returns every node that Fits a pod, in no promised order.
func (t *Trial) FeasibleNodes(d *Decider, p *PodInfo) []cluster.NodeID {
	if named, narrowed := d.namedNodes(&p.Pod); narrowed {
		return slices.DeleteFunc(slices.Clone(named), func(node cluster.NodeID) bool { return !t.Fits(d, p, node) })
	}
	d.updateOrder()
	c := t.cache
	for _, open := range c.trials[:c.openTrials] {
		open.startTellingMemos()
	}
	c.invalidateNominatedNode(p)
	defer c.invalidateNominatedNode(p)
	d.search(&p.Pod, d.memoFor(&p.Pod), len(d.order))
	return slices.Clone(d.gather(d.spans).nodes)
}

// Keep ends a trial that is inside another, which takes over its changes.
func (t *Trial) Keep() {
	outer := t.cache.trials[t.depth-2]
	for _, was := range t.moved {
		if was.movedBy != outer.depth {
			outer.moved = append(outer.moved, was)
		}
		was.pod.movedBy = outer.depth
		if outer.tellsMemos && !t.tellsMemos {
			t.tellMemos(was.pod, was.node)
		}
	}
	outer.toggled = append(outer.toggled, t.toggled...)
	t.end()
}

// Undo puts everything back, and ends the trial. Any trial inside it must have ended.
func (t *Trial) Undo() {
	c := t.cache
	for _, was := range t.moved {
		p := was.pod
		if p.Node != was.node || p.Devices != was.devices {
			t.move(p, was.node, was.devices)
		}
		p.movedBy = was.movedBy
	}
	for _, node := range t.toggled {
		c.SetStatus(node, c.Status(node)^cluster.Absent)
		c.NodeChanged(node)
	}
	if len(t.toggled) > 0 {
		c.NodeSetChanged(t.toggled...)
	}
	t.end()
}

func (t *Trial) end() {
	t.moved = t.moved[:0]
	t.toggled = t.toggled[:0]
	t.tellsMemos = false
	t.cache.openTrials--
}

func (t *Trial) move(p *PodInfo, to cluster.NodeID, devices cluster.Devices) {
	from := p.Node
	if from != cluster.NoNode {
		t.cache.count(p, -1)
	}
	p.Node = to
	p.Devices = devices
	if to != cluster.NoNode {
		t.cache.count(p, 1)
	}
	if t.tellsMemos {
		t.tellMemos(p, from)
	}
}

func (t *Trial) startTellingMemos() {
	if !t.tellsMemos {
		t.tellsMemos = true
		for _, was := range t.moved {
			t.tellMemos(was.pod, was.node)
		}
	}
}

// tellMemos reports a pod's move. That touches its nominated node too, which keeps no room for a pod that is placed.
func (t *Trial) tellMemos(p *PodInfo, from cluster.NodeID) {
	for _, node := range [...]cluster.NodeID{from, p.Node, p.Nominated} {
		if node != cluster.NoNode {
			t.cache.NodeChanged(node)
		}
	}
}
