package compile

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// findOwnedNodes lists the nodes that are Karpenter's although it does not launch them: those whose labels name a
// NodePool, and those of the pools that serve as types.
func (c *compiler) findOwnedNodes() {
	k := c.Work.Karpenter
	typesByName := map[string]*workload.InstanceType{}
	typesByLabel := map[string]*workload.InstanceType{}
	launchers := c.launchersOfPools()
	for _, t := range slices.Backward(k.Types) {
		typesByLabel[t.Node.Labels[corev1.LabelInstanceTypeStable]] = t
	}
	for _, t := range k.Types {
		if t.Own != nil {
			typesByName[t.Name] = t
		}
	}
	surge := map[cluster.NodeID]bool{}
	for _, ids := range c.surge {
		for _, id := range ids {
			surge[id] = true
		}
	}
	var launches map[string]imported.Launch
	if c.imports != nil {
		launches = c.imports.Launches()
	}
	warned := map[string]bool{}
	for id := range cluster.NodeID(len(c.Nodes)) {
		node := &c.Nodes[id]
		if surge[id] { // Its upgrade removes it again.
			continue
		}
		launch := launches[node.Name]
		if launch.Labels != nil { // Karpenter copies them to the node when that registers.
			node.Labels = labels.Merge(launch.Labels, node.Labels)
			node.Zone = cmp.Or(node.Zone, node.Labels[corev1.LabelTopologyZone])
		}
		poolLabel := node.Labels[nodelabel.NodePool]
		typeLabel := cmp.Or(node.Labels[corev1.LabelInstanceTypeStable], node.Labels[corev1.LabelInstanceType])
		owned := workload.OwnedNode{
			Node:  id,
			Pool:  cmp.Or(c.nodePoolNamed(poolLabel), launchers[typesByName[node.Pool]]),
			Type:  cmp.Or(typesByName[node.Pool], typesByLabel[typeLabel]),
			Age:   launch.Age,
			Quiet: launch.Quiet,
		}
		switch {
		case owned.Pool == nil && poolLabel != "":
			c.warnOfNode(node, warned, "there is no NodePool %q, so Karpenter leaves its nodes alone", poolLabel)
		case owned.Pool != nil && owned.Type == nil:
			c.warnOfNode(node, warned, "the instance type %q is not among Karpenter's, "+
				"so its nodes are consolidated only when empty, and have no price but their own", typeLabel)
		}
		if owned.Pool != nil {
			c.adopt(node, owned)
			k.Owned = append(k.Owned, owned)
		}
	}
}

// launchersOfPools returns the NodePool that Karpenter would try first for each pool that serves as a type.
func (c *compiler) launchersOfPools() map[*workload.InstanceType]*workload.NodePool {
	if c.catalogue != nil {
		return nil
	}
	k := c.Work.Karpenter
	lightestFirst := slices.SortedFunc(slices.Values(k.Pools), func(a, b *workload.NodePool) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	launchers := map[*workload.InstanceType]*workload.NodePool{}
	for _, pool := range lightestFirst {
		for _, t := range c.launchableTypes(pool) {
			launchers[t] = pool
		}
	}
	for _, t := range k.Types {
		if launchers[t] == nil {
			c.warn([]string{"nodes", t.Name, "max"}, "has no effect, since no NodePool allows this type")
		}
	}
	return launchers
}

// warnOfNode gives a problem about a label's value once, at the first node that has it.
func (c *compiler) warnOfNode(node *cluster.Node, warned map[string]bool, format, value string) {
	if warned[format+value] {
		return
	}
	warned[format+value] = true
	if c.isImportsOwn(node) {
		c.warn([]string{"import", "paths"}, "node %s: "+format, node.Name, value)
	} else {
		c.warn([]string{"nodes", node.Pool, "labels"}, format, value)
	}
}

// isImportsOwn reports whether a node is imported, and no table is named after its node group.
func (c *compiler) isImportsOwn(node *cluster.Node) bool {
	return c.imports != nil && node.Pool == imported.Name
}

// adopt gives one of Karpenter's nodes the labels, the price and the terms that follow from its NodePool and type.
func (c *compiler) adopt(node *cluster.Node, owned workload.OwnedNode) {
	if c.isImportsOwn(node) {
		c.settleImported(node)
	}
	node.Spot = node.Spot || node.Labels[nodelabel.CapacityType] == string(scenario.Spot)
	if t := owned.Type; t != nil {
		// What the node says of itself wins.
		ofType := labels.Set{corev1.LabelInstanceTypeStable: t.Node.Labels[corev1.LabelInstanceTypeStable]}
		if t.Own == nil {
			ofType = t.Node.Labels
		}
		node.Labels = labels.Merge(ofType, node.Labels)
		if node.Price == 0 {
			node.Price = t.Node.Price
			if node.Spot && t.Own == nil {
				node.Price *= 1 - c.discountOf(node, owned.Pool)
			}
		}
	}
	if node.Spot && c.catalogue != nil {
		node.InterruptionRate = cmp.Or(node.InterruptionRate, owned.Pool.InterruptionRate)
	}
	node.Labels = labels.Merge(node.Labels, labels.Set{
		nodelabel.NodePool:             owned.Pool.Name,
		nodelabel.CapacityType:         nodelabel.CapacityTypeOf(node.Spot),
		corev1.LabelInstanceTypeStable: cmp.Or(node.Labels[corev1.LabelInstanceTypeStable], "unknown"),
	})
	if c.isImportsOwn(node) {
		node.Pool = owned.Pool.Name
	}
}

// settleImported clears what a dump caught in passing, or says of a node that a run cannot follow.
func (c *compiler) settleImported(node *cluster.Node) {
	if node.Labels[nodelabel.CapacityType] == "reserved" {
		c.imports.Warn(node.Name, "the capacity type reserved is not modelled, so the node counts as on-demand")
	}
	passing := []string{"karpenter.sh/unregistered", "karpenter.sh/disrupted", "karpenter.sh/disruption"}
	isPassing := func(taint corev1.Taint) bool { return slices.Contains(passing, taint.Key) }
	if slices.ContainsFunc(node.Taints, isPassing) {
		node.Taints = slices.DeleteFunc(slices.Clone(node.Taints), isPassing)
		c.imports.Warn(node.Name, "the dump caught Karpenter adding or removing the node; "+
			"the run takes its taint off, and decides again")
	}
}

// discountOf returns the spot discount of a node's own table, or else that of its NodePool.
func (c *compiler) discountOf(node *cluster.Node, pool *workload.NodePool) float64 {
	for i := range c.Scenario.Nodes {
		if table := &c.Scenario.Nodes[i]; table.Name == node.Pool && table.SpotDiscount > 0 {
			return table.SpotDiscount
		}
	}
	return pool.SpotDiscount
}
