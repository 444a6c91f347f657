package compile

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// checkCloudEvents checks what stock-outs and interruptions name that only the catalogue or the import can have.
func (c *compiler) checkCloudEvents() error {
	for i := range c.Scenario.Events {
		e := &c.Scenario.Events[i]
		key := func(key string) []string { return []string{"events", strconv.Itoa(i), key} }
		if e.Type != "" {
			if err := c.checkEventType(e, key("type")); err != nil {
				return err
			}
		}
		if e.Do == scenario.Stockout && e.Pool != "" && c.imports != nil {
			if err := c.checkStockoutPool(e.Pool, key("pool")); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkEventType only warns in a run with no Karpenter, so that one file can run under both autoscalers.
func (c *compiler) checkEventType(e *scenario.Event, path []string) error {
	isOfType := func(n *cluster.Node) bool {
		label := n.Labels[corev1.LabelInstanceTypeStable]
		return label != "" && matches(e.Type, label)
	}
	isNamedPool := func(p scenario.NodePool) bool { return p.Max != nil && matches(e.Type, p.Name) }
	switch {
	case c.Work.Karpenter == nil:
		if !c.someNode(isOfType) && !slices.ContainsFunc(c.Scenario.Nodes, isNamedPool) {
			c.warn(path, "%q matches no node's %s and no pool with a max, so the event has no effect",
				e.Type, corev1.LabelInstanceTypeStable)
		}
	case !c.hasTypeLike(e.Type) && (e.Do == scenario.Stockout || !c.someNode(isOfType)):
		return c.Scenario.Errorf(path, "%s", c.noTypeLike(e.Type))
	}
	return nil
}

func (c *compiler) checkStockoutPool(name string, path []string) error {
	names := c.importedNodePoolNames()
	for _, pool := range c.Scenario.Nodes {
		names = append(names, pool.Name)
	}
	if a := c.Scenario.Autoscaler; a != nil {
		for i := range a.NodePools {
			names = append(names, a.NodePools[i].Name)
		}
	}
	if k := c.Work.Karpenter; k != nil {
		for _, pool := range k.Pools {
			names = append(names, pool.Name)
		}
	}
	if !slices.Contains(names, name) {
		return c.Scenario.Errorf(path, "there is no pool %q%s", name, choices(name, names))
	}
	return nil
}
