// Follows pkg/scheduler/backend/queue/nominator.go, and RunFilterPluginsWithNominatedPods
// in pkg/scheduler/framework/runtime, v1.37.

package decide

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Nominate keeps room on a node for a pod, against pods of no higher priority. With cluster.NoNode it keeps none.
func (c *Cache) Nominate(p *PodInfo, node cluster.NodeID) {
	if was := p.Nominated; was != cluster.NoNode {
		c.nominated[was] = without(c.nominated[was], p)
		c.nominatedCount--
		c.NodeChanged(was)
	}
	p.Nominated = node
	if node != cluster.NoNode {
		c.nominated[node] = append(c.nominated[node], p)
		c.nominatedCount++
		c.NodeChanged(node)
	}
}

// NominatedPods lists the pods that are nominated to a node.
func (c *Cache) NominatedPods(node cluster.NodeID) []*PodInfo { return c.nominated[node] }

// invalidateNominatedNode must come before and after each use of the memos for a pod. On the node
// that it is nominated to, its answer is not that of its class: the room kept there is its own.
func (c *Cache) invalidateNominatedNode(p *PodInfo) {
	if p.Nominated != cluster.NoNode {
		c.NodeChanged(p.Nominated)
	}
}

func (d *Decider) hasNominatedPods() bool { return d.cache != nil && d.cache.nominatedCount > 0 }

// addNominatedRejections amends a batch's rejections, which may be nil, by what
// would stand in the way once the nominated pods had arrived.
func (d *Decider) addNominatedRejections(pod *plugins.Pod, b *batch, rejections []rejection) []rejection {
	if !d.hasNominatedPods() {
		return rejections
	}
	for i, node := range b.nodes {
		if r := d.filterWithNominatedPods(pod, node); r != accepted {
			if rejections == nil {
				rejections = b.noRejections()
			}
			rejections[i] = r
		}
	}
	return rejections
}

// filterWithNominatedPods tries a node as if the other pods of no lower priority that are nominated
// to it had arrived. If there are none, it accepts the node without a look.
func (d *Decider) filterWithNominatedPods(pod *plugins.Pod, node cluster.NodeID) rejection {
	if !d.hasNominatedPods() || len(d.cache.nominated[node]) == 0 {
		return accepted
	}
	trial := d.cache.BeginTrial()
	defer trial.Undo()
	for _, other := range d.cache.nominated[node] {
		// A nominated pod has a node only if an outer trial has given it one.
		if other.Priority >= pod.Priority && &other.Pod != pod && other.Node == cluster.NoNode {
			trial.Place(other, node, 0)
		}
	}
	if len(trial.moved) == 0 {
		return accepted
	}
	return d.filterAsItIs(pod, node)
}
