package decide

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Nominate keeps room on a node for a pod, against pods of no higher priority. With cluster.NoNode it keeps none.
func (c *Cache) Nominate(r *Resident, node cluster.NodeID) {
	if was := r.Nominated; was != cluster.NoNode {
		c.nominees[was], c.nominated = without(c.nominees[was], r), c.nominated-1
		c.NodeChanged(was)
	}
	if r.Nominated = node; node != cluster.NoNode {
		c.nominees[node], c.nominated = append(c.nominees[node], r), c.nominated+1
		c.NodeChanged(node)
	}
}

// ownRoom must come before and after each use of the memos for a pod. What they
// hold for its class counts the pod itself on the node where room is kept for it.
func (c *Cache) ownRoom(r *Resident) {
	if r.Nominated != cluster.NoNode {
		c.NodeChanged(r.Nominated)
	}
}

// Nominees lists the pods that are nominated to a node.
func (c *Cache) Nominees(node cluster.NodeID) []*Resident { return c.nominees[node] }

func (d *Decider) hasNominees() bool { return d.cache != nil && d.cache.nominated > 0 }

// addNominees amends a batch's rejections, which may be nil, by what would stand in the way once the nominees had arrived.
func (d *Decider) addNominees(pod *plugins.Pod, b *batch, rejections []rejection) []rejection {
	for i := 0; i < len(b.nodes) && d.hasNominees(); i++ {
		if r := d.judgeWithNominees(pod, b.nodes[i]); r != accepted {
			if rejections == nil {
				rejections = b.noRejections()
			}
			rejections[i] = r
		}
	}
	return rejections
}

// judgeWithNominees tries a node as if its nominees had arrived. It accepts one that has none that matter.
func (d *Decider) judgeWithNominees(pod *plugins.Pod, node cluster.NodeID) rejection {
	if !d.hasNominees() || len(d.cache.nominees[node]) == 0 {
		return accepted
	}
	count := func(delta int) (some bool) {
		for _, r := range d.cache.nominees[node] {
			if r.Priority >= pod.Priority && &r.Pod != pod {
				d.cache.count(r, node, delta)
				some = true
			}
		}
		return some
	}
	if !count(1) {
		return accepted
	}
	defer count(-1)
	return d.judgeAsItIs(pod, node)
}

// judgeOne asks every filter about one node. A pod must fit both with the nominees and without them, since they may never come.
func (d *Decider) judgeOne(pod *plugins.Pod, node cluster.NodeID) rejection {
	if r := d.judgeWithNominees(pod, node); r != accepted {
		return r
	}
	return d.judgeAsItIs(pod, node)
}

func (d *Decider) judgeAsItIs(pod *plugins.Pod, node cluster.NodeID) rejection {
	d.single.nodes = append(d.single.nodes[:0], node)
	if rejections := d.single.judge(pod, d.concernOf(pod).filters); rejections != nil {
		return rejections[0]
	}
	return accepted
}

// concern is the filters that can reject the class that was last judged node by node. Most cannot.
type concern struct {
	class   *cluster.Class
	filters []*filter
	// local is set if each looks at one node only.
	local bool
}

func (d *Decider) concernOf(pod *plugins.Pod) *concern {
	c := &d.concern
	if c.class != pod.Class {
		*c = concern{class: pod.Class, filters: c.filters[:0], local: true}
		for i := range d.filters {
			if inputs := d.filters[i].inputs(pod); inputs != plugins.Nothing {
				c.filters, c.local = append(c.filters, &d.filters[i]), c.local && inputs == plugins.OneNode
			}
		}
	}
	return c
}
