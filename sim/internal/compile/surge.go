package compile

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// addSurgeSlots gives each upgrade with a surge its extra nodes, which are like the first of those that it upgrades.
func (c *compiler) addSurgeSlots() error {
	c.surge = map[*scenario.Event][]cluster.NodeID{}
	original := len(c.Nodes)
	for i := range c.Scenario.Events {
		e := &c.Scenario.Events[i]
		if e.Do != scenario.Upgrade || e.MaxSurge == nil {
			continue
		}
		_, want, nameOf := nodeTarget(e)
		targets := slices.DeleteFunc(slices.Clone(c.Nodes[:original]), func(n cluster.Node) bool { return nameOf(&n) != want })
		for _, node := range targets[:min(len(targets), e.MaxSurge.Of(len(targets), true))] {
			node.Name += "-surge-" + strconv.Itoa(i)
			node.Labels = labels.Merge(node.Labels, labels.Set{corev1.LabelHostname: node.Name})
			node.Initial = cluster.Absent
			node.Images = nil
			c.surge[e] = append(c.surge[e], cluster.NodeID(len(c.Nodes)))
			c.Nodes = append(c.Nodes, node)
		}
	}
	return c.checkNodesAreUnique()
}
