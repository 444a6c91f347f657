package compile

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodegroup"
	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/scenario"
)

// nodeTarget is one of the keys by which an event names its nodes.
type nodeTarget struct {
	key, want string
	// namesOf returns a node's own values for the key.
	namesOf func(*cluster.Node) []string
}

func (t nodeTarget) includes(node *cluster.Node) bool {
	return slices.Contains(t.namesOf(node), t.want)
}

func (c *compiler) nodeTargets(e *scenario.Event) []nodeTarget {
	all := []nodeTarget{
		{"pool", e.Pool, c.poolsOf},
		{"zone", e.Zone, func(n *cluster.Node) []string { return []string{n.Zone} }},
		{"node", e.Node, func(n *cluster.Node) []string { return []string{n.Name} }},
	}
	return slices.DeleteFunc(all, func(t nodeTarget) bool { return t.want == "" })
}

// poolsOf lets one of Karpenter's nodes answer to its NodePool too.
func (c *compiler) poolsOf(node *cluster.Node) []string {
	names := c.ownPoolsOf(node)
	if name := node.Labels[nodelabel.NodePool]; name != "" && c.Work.Karpenter != nil {
		names = append(names, name)
	}
	return names
}

// ownPoolsOf lets an imported node answer both to the import and to its node group, unless a pool of the scenario has that name.
func (c *compiler) ownPoolsOf(node *cluster.Node) []string {
	pools := c.Scenario.Nodes
	isImported := c.imports != nil && node.Pool == imported.Name ||
		slices.ContainsFunc(pools, func(p scenario.NodePool) bool { return p.Name == node.Pool && p.IsImported() })
	if !isImported {
		return []string{node.Pool}
	}
	group := nodegroup.Of(node.Labels)
	if slices.ContainsFunc(pools, func(p scenario.NodePool) bool { return p.Name == group && !p.IsImported() }) {
		return []string{imported.Name}
	}
	return []string{imported.Name, group}
}

// findNodes lists the slots that an event may act on. What Karpenter's slots hold shows only when it is played.
func (c *compiler) findNodes(e *actor.Event, path []string) error {
	targets := c.nodeTargets(e.Event)
	if len(targets) == 0 && e.Do != scenario.Stockout && e.Do != scenario.Interrupt {
		return nil
	}
	e.Covers = c.covers(e.Event, targets)
	for _, id := range c.slotsToTry(e.Node) {
		if c.Nodes[id].IsPlaceholder() || e.Covers(&c.Nodes[id]) {
			e.Nodes = append(e.Nodes, id)
		}
	}
	for _, target := range targets {
		if e.Do == scenario.Stockout && target.key == "pool" { // It has been checked against the pools that can grow.
			continue
		}
		if err := c.checkTarget(e.Event, target, path); err != nil {
			return err
		}
	}
	return nil
}

// slotIndex lets a scenario have an event for each of its nodes, without a look at every node for each.
type slotIndex struct {
	all, placeholders []cluster.NodeID
	byName            map[string][]cluster.NodeID
}

// slotsToTry lists, in order, the slots that a node of some name may be in, or with no name all of them.
func (c *compiler) slotsToTry(name string) []cluster.NodeID {
	if c.slots == nil {
		c.slots = &slotIndex{byName: map[string][]cluster.NodeID{}}
		for id := range cluster.NodeID(len(c.Nodes)) {
			c.slots.all = append(c.slots.all, id)
			if node := &c.Nodes[id]; node.IsPlaceholder() {
				c.slots.placeholders = append(c.slots.placeholders, id)
			} else {
				c.slots.byName[node.Name] = append(c.slots.byName[node.Name], id)
			}
		}
	}
	if name == "" {
		return c.slots.all
	}
	slots := slices.Concat(c.slots.byName[name], c.slots.placeholders)
	slices.Sort(slots)
	return slots
}

func (c *compiler) covers(e *scenario.Event, targets []nodeTarget) func(*cluster.Node) bool {
	// With a catalogue, a pool is a NodePool of many types.
	poolIsType := !c.Scenario.HasCatalogue()
	return func(node *cluster.Node) bool {
		if slices.ContainsFunc(targets, func(t nodeTarget) bool { return !t.includes(node) }) {
			return false
		}
		if e.CapacityType != "" && node.Spot != (e.CapacityType == scenario.Spot) {
			return false
		}
		return e.Type == "" || matches(e.Type, node.Labels[corev1.LabelInstanceTypeStable]) || poolIsType && matches(e.Type, node.Pool)
	}
}

func (c *compiler) checkTarget(e *scenario.Event, target nodeTarget, path []string) error {
	var name string
	if target.key == "node" {
		name = target.want
	}
	var groups []string
	exists := false
	found := func(node *cluster.Node) {
		exists = true
		for _, disk := range node.Disks {
			groups = append(groups, c.Groups[disk.Group])
		}
	}
	for _, id := range c.slotsToTry(name) {
		if node := &c.Nodes[id]; !node.IsPlaceholder() && target.includes(node) {
			found(node)
		}
	}
	launched := c.launchedNames(target)
	if slices.Contains(launched, target.want) {
		for _, t := range c.Work.Karpenter.Types {
			found(&t.Node)
		}
		if e.MaxSurge != nil {
			c.warn(append(path, "max_surge"), "adds no node for those that Karpenter launches; it replaces them only once their pods wait")
		}
	}
	var others []string
	if !exists {
		others = slices.DeleteFunc(append(c.namesInUse(target), launched...), func(name string) bool { return name == "" })
	}
	switch {
	case !exists && target.key == "zone" && len(others) == 0:
		return c.Scenario.Errorf(append(path, target.key),
			"there is no zone %q, as no node has one; give a pool zones, or name a node or a pool instead", target.want)
	case !exists:
		return c.Scenario.Errorf(append(path, target.key), "there is no %s %q%s", target.key, target.want, choices(target.want, others))
	case e.Do == scenario.FailDisk && groups == nil:
		return c.Scenario.Errorf(append(path, target.key), "%q has no disks", target.want)
	case e.Group != "" && !slices.Contains(groups, e.Group):
		return c.Scenario.Errorf(append(path, "group"), "%q has no disk group %q%s", target.want, e.Group, choices(e.Group, groups))
	}
	return nil
}

// namesInUse lists the values that the nodes have for a target's key.
func (c *compiler) namesInUse(target nodeTarget) (names []string) {
	for i := range c.Nodes {
		if node := &c.Nodes[i]; !node.IsPlaceholder() {
			names = append(names, target.namesOf(node)...)
		}
	}
	return names
}

// numbered captures the pool in the name of a node that Karpenter launches.
var numbered = regexp.MustCompile(`^(.+)-\d+$`)

// launchedNames lists the values that Karpenter's new nodes can have for a target's key. Of names, it lists only the wanted one.
func (c *compiler) launchedNames(target nodeTarget) []string {
	k := c.Work.Karpenter
	if k == nil {
		return nil
	}
	var pools, zones []string
	for _, pool := range k.Pools {
		pools = append(pools, pool.Name)
	}
	for _, t := range k.Types {
		zones = append(zones, t.Zones...)
		pools = append(pools, t.Node.Pool)
	}
	switch target.key {
	case "pool":
		return pools
	case "zone":
		return zones
	}
	if parts := numbered.FindStringSubmatch(target.want); parts != nil && slices.Contains(pools, parts[1]) {
		return []string{target.want}
	}
	return nil
}
