package decide

import "github.com/ksim/ksim/sim/cluster"

// Trial asks "what if?" of a Cache: it moves pods and adds nodes, says what would then fit, and is undone.
// It does what Fork and Revert do for Cluster Autoscaler's snapshot.
//
// A trial changes the cache in place, so the plugins see it like any other change. While one is open,
// use the cache only through it, or through a further trial inside it. A trial that is undone has
// changed no later decision. It reserves no space on disks.
//
// The memos are not told of the pods that it moves, so that preemption can try hundreds of nodes for a pod,
// and leave the answers on all of them valid.
type Trial struct {
	cache *Cache
	depth int32 // 1 for the outermost
	moved []origin
	// toggled lists the nodes that it has added or removed.
	toggled []cluster.NodeID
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

// Keep ends a trial that is inside another, which takes over its changes.
func (t *Trial) Keep() {
	outer := t.cache.trials[t.depth-2]
	for _, was := range t.moved {
		if was.movedBy != outer.depth {
			outer.moved = append(outer.moved, was)
		}
		was.pod.movedBy = outer.depth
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
	t.cache.openTrials--
}

func (t *Trial) move(p *PodInfo, to cluster.NodeID, devices cluster.Devices) {
	if p.Node != cluster.NoNode {
		t.cache.count(p, -1)
	}
	p.Node = to
	p.Devices = devices
	if to != cluster.NoNode {
		t.cache.count(p, 1)
	}
}
