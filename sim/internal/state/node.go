package state

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ksim/ksim/sim/cluster"
)

// NodePhase is where a node slot is in its life. A run has a fixed set of slots, since plugins size their arrays
// by it. A slot goes from absent through booting, ready and draining to absent, and may then be used again.
type NodePhase uint8

// The phases.
const (
	NodeAbsent NodePhase = iota
	// NodeBooting is a machine that has been ordered. The control plane does not know of it yet.
	NodeBooting
	NodeReady
	// NodeDraining is a node that someone is emptying. It is ready again if they stop.
	NodeDraining
)

// nextPhases lists where each phase can lead. A node can be lost at any point.
var nextPhases = [...][]NodePhase{
	NodeAbsent:   {NodeBooting},
	NodeBooting:  {NodeReady, NodeAbsent},
	NodeReady:    {NodeDraining, NodeAbsent},
	NodeDraining: {NodeReady, NodeAbsent},
}

// nodeSlots is the part of a Cluster that follows the slots.
type nodeSlots struct {
	phases []NodePhase
	// lives counts the machines that each slot has had.
	lives []int32
	// podsOn lists the pods that exist on each node. Most runs never ask, so it is nil until the first that does.
	podsOn [][]PodRef
}

func newNodeSlots(nodes []cluster.Node) nodeSlots {
	phases := make([]NodePhase, len(nodes))
	lives := make([]int32, len(nodes))
	for i := range nodes {
		if nodes[i].Initial&cluster.Absent == 0 {
			lives[i] = 1
			phases[i] = NodeReady
		}
	}
	return nodeSlots{phases: phases, lives: lives}
}

// Phase returns the phase of a slot.
func (c *Cluster) Phase(node cluster.NodeID) NodePhase { return c.phases[node] }

// Life counts the machines that a slot has had, with its present one.
func (c *Cluster) Life(node cluster.NodeID) int { return int(c.lives[node]) }

// NodeName names a slot's present or last machine. Each after the first has a suffix, as in worker-3-r1.
func (c *Cluster) NodeName(node cluster.NodeID) string {
	name := c.Nodes()[node].Name
	if life := c.Life(node); life > 1 {
		return name + "-r" + strconv.Itoa(life-1)
	}
	return name
}

// SetPhase moves a slot on. A node that leaves takes its cordon and its failure with it.
// Its pods hold nothing from then on, but they must be collected before the slot is used again.
func (c *Cluster) SetPhase(node cluster.NodeID, to NodePhase) error {
	name := c.Nodes()[node].Name
	from := c.phases[node]
	if from == to {
		return nil
	}
	if !slices.Contains(nextPhases[from], to) {
		return fmt.Errorf("node %s cannot go from phase %d to %d", name, from, to)
	}
	if to == NodeBooting && c.podsOn != nil && len(c.podsOn[node]) > 0 {
		return fmt.Errorf("node %s cannot boot while its slot has pods", name)
	}
	c.phases[node] = to
	switch {
	case to == NodeAbsent:
		for _, ref := range c.PodsOn(node) {
			c.Release(c.Pods.Get(ref))
		}
		c.loseLocalVolumes(node)
		c.SetStatus(node, cluster.Absent)
	case to == NodeBooting:
		c.lives[node]++
		c.changed(node)
	case from == NodeBooting:
		c.SetStatus(node, 0)
		c.renewDisks(node)
	}
	return nil
}

// SetStatus changes a node's status.
func (c *Cluster) SetStatus(node cluster.NodeID, status cluster.NodeStatus) {
	c.state.SetStatus(node, status)
	c.changed(node)
}

// Place gives a pod that exists its node.
func (c *Cluster) Place(ref PodRef, pod *Pod, node cluster.NodeID) {
	pod.Node = node
	c.countUser(pod, 1)
	if c.podsOn != nil {
		c.podsOn[node] = append(c.podsOn[node], ref)
	}
}

// Unplace takes a deleted pod out of its node's list. The pod still names the node.
func (c *Cluster) Unplace(ref PodRef, pod *Pod) {
	if pod.Node == cluster.NoNode {
		return
	}
	c.countUser(pod, -1)
	if c.podsOn != nil {
		c.podsOn[pod.Node] = slices.DeleteFunc(c.podsOn[pod.Node], func(other PodRef) bool { return other == ref })
	}
}

// PodsOn lists the pods that exist on some nodes, in the order of their slots. The list is the caller's own.
func (c *Cluster) PodsOn(nodes ...cluster.NodeID) []PodRef {
	if c.podsOn == nil {
		c.podsOn = c.listPodsByNode()
	}
	var pods []PodRef
	for _, node := range nodes {
		pods = append(pods, c.podsOn[node]...)
	}
	slices.SortFunc(pods, func(a, b PodRef) int { return cmp.Compare(a.slot, b.slot) })
	return pods
}

func (c *Cluster) listPodsByNode() [][]PodRef {
	byNode := make([][]PodRef, len(c.phases))
	for ref, pod := range c.Pods.All() {
		if pod.Exists() && pod.Node != cluster.NoNode {
			byNode[pod.Node] = append(byNode[pod.Node], ref)
		}
	}
	return byNode
}

func (c *Cluster) checkPodsByNode() error {
	if c.podsOn == nil {
		return nil
	}
	for node, pods := range c.listPodsByNode() {
		if !slices.Equal(pods, c.PodsOn(cluster.NodeID(node))) {
			return fmt.Errorf("the list of the pods on node %s is wrong", c.Nodes()[node].Name)
		}
	}
	return nil
}
