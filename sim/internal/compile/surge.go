package compile

import (
	"slices"
	"strconv"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// addSurgeSlots gives each upgrade with a surge its extra nodes, which are like the first of those that it upgrades.
func (c *compiler) addSurgeSlots() {
	c.surge = map[*scenario.Event][]cluster.NodeID{}
	original := len(c.Nodes)
	for i := range c.Scenario.Events {
		e := &c.Scenario.Events[i]
		if e.Do != scenario.Upgrade || e.MaxSurge == nil {
			continue
		}
		isTarget := c.covers(e, c.nodeTargets(e))
		targets := slices.DeleteFunc(slices.Clone(c.Nodes[:original]), func(n cluster.Node) bool { return !isTarget(&n) })
		for _, node := range targets[:min(len(targets), e.MaxSurge.Of(len(targets), true))] {
			c.surge[e] = append(c.surge[e], cluster.NodeID(len(c.Nodes)))
			c.Nodes = append(c.Nodes, copyOfNode(node, node.Name+"-surge-"+strconv.Itoa(i)))
		}
	}
}
