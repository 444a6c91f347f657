package compile

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// compileKarpenter describes what Karpenter may launch, and finds the nodes that are its own already.
func (c *compiler) compileKarpenter() error {
	if c.Scenario.AutoscalerKind() != scenario.Karpenter {
		c.warnOfIdleNodePools()
		return nil
	}
	spec := c.Scenario.Autoscaler
	k := &workload.Karpenter{
		BatchIdle:  spec.BatchIdleDuration,
		BatchMax:   spec.BatchMaxDuration,
		SpotToSpot: spec.SpotToSpotConsolidation,
	}
	c.Work.Karpenter = k
	if c.imports != nil {
		k.ZoneLabels = c.imports.OtherZoneLabels()
	}
	if c.catalogue != nil {
		k.Types = c.typesOfCatalogue()
	} else {
		k.Types = c.typesOfPools()
	}
	if err := c.checkNodePoolCount(); err != nil {
		return err
	}
	c.compileNodePools()
	if c.catalogue != nil {
		zones := c.offeredZones()
		for _, t := range k.Types {
			t.Zones = zones
		}
	}
	if err := c.checkOfferingCount(); err != nil {
		return err
	}
	for i := range spec.NodePools {
		table := &spec.NodePools[i]
		if err := c.applyTypes(c.nodePoolNamed(table.Name), table.Types); err != nil {
			return err
		}
	}
	if err := c.checkNodePools(); err != nil {
		return err
	}
	c.warnOfImportedNodePools()
	c.findOwnedNodes()
	return c.addLaunchSlots()
}

// docs/reference/limits.md states these bounds. Time and memory grow with each NodePool's view of each type in each zone.
const (
	maxNodePools = 1000
	maxOfferings = 5_000_000
)

func (c *compiler) checkNodePoolCount() error {
	names := c.importedNodePoolNames()
	for i := range c.Scenario.Autoscaler.NodePools {
		names = append(names, c.Scenario.Autoscaler.NodePools[i].Name)
	}
	if count := len(distinct(names)); count > maxNodePools {
		return c.Scenario.Errorf([]string{"autoscaler", "node_pools"},
			"there are %d NodePools with those that are imported, and there may be at most %d", count, maxNodePools)
	}
	return nil
}

func (c *compiler) checkOfferingCount() error {
	k := c.Work.Karpenter
	count := 0
	for _, t := range k.Types {
		count += len(k.Pools) * len(t.Zones)
	}
	if count > maxOfferings {
		return c.Scenario.Errorf([]string{"autoscaler"},
			"NodePools times types times zones is %d, and may be at most %d; use fewer of them", count, maxOfferings)
	}
	return nil
}

// addLaunchSlots adds the slots that launches fill. Each gets its name and shape only then.
func (c *compiler) addLaunchSlots() error {
	const usualMost = 5000
	// A slot can be used again only once the pods of its last node have been collected, so there are some to spare.
	const spare = 64
	k := c.Work.Karpenter
	count := cmp.Or(c.Scenario.Autoscaler.MaxNodesTotal, usualMost)
	if c.catalogue == nil {
		sum := 0
		for _, t := range k.Types {
			sum += t.Own.Max
		}
		count = min(count, sum)
	}
	count += spare
	for _, t := range k.Types {
		most := slices.Max(t.Capacity)
		for _, disk := range t.Node.Disks {
			most = max(most, disk.Capacity)
		}
		if t.Own == nil && most > math.MaxInt64/2/int64(count) {
			return c.Scenario.Errorf([]string{"autoscaler", "max_nodes_total"},
				"is too large: the sum over so many nodes of %s does not fit in 64 bits", t.Name)
		}
	}
	allocatable := slices.Clone(k.Types[0].Node.Allocatable)
	allocatable[cluster.GPU] = 0
	for i := range count {
		k.Slots = append(k.Slots, cluster.NodeID(len(c.Nodes)))
		// A plugin may divide by what a node has, so the slot has the resources of a type.
		c.Nodes = append(c.Nodes, cluster.Node{
			Name:        "karpenter/slot-" + strconv.Itoa(i),
			Allocatable: allocatable,
			Initial:     cluster.Absent,
		})
	}
	return nil
}

// nodesAndTypes yields each slot's node, and then the node of each type that Karpenter may launch.
func (c *compiler) nodesAndTypes() iter.Seq[*cluster.Node] {
	return func(yield func(*cluster.Node) bool) {
		for i := range c.Nodes {
			if !yield(&c.Nodes[i]) {
				return
			}
		}
		if c.Work.Karpenter == nil {
			return
		}
		for _, t := range c.Work.Karpenter.Types {
			if !yield(&t.Node) {
				return
			}
		}
	}
}

// someNode reports whether a node that can exist during the run passes a test.
func (c *compiler) someNode(test func(*cluster.Node) bool) bool {
	for node := range c.nodesAndTypes() {
		if test(node) {
			return true
		}
	}
	return false
}
