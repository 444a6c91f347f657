package compile

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// checkNodePools warns of NodePools that cannot do what they seem to say.
func (c *compiler) checkNodePools() error {
	for _, pool := range c.Work.Karpenter.Pools {
		types := c.launchableTypes(pool)
		if len(types) == 0 {
			c.warn(nodePoolKey(pool.Name),
				"can launch nothing, since no type has a zone, a capacity type and labels that it allows")
			continue
		}
		if !slices.ContainsFunc(types, func(t *workload.InstanceType) bool { return isWithinLimits(pool, t) }) {
			c.warn(nodePoolKey(pool.Name, "limits"), "leave no room for one node of any of its types, so it launches nothing")
		}
		c.warnOfTypesWithoutDisks(pool, types)
		boot := pool.BootTime
		for _, t := range types {
			if t.Own != nil {
				boot = t.Own.BootTime
			}
			if pool.ExpireAfter != nil && *pool.ExpireAfter <= boot {
				return c.Scenario.Errorf(nodePoolKey(pool.Name, "expire_after"),
					"is %v, and must be above the boot time (%v), or no node would ever run a pod", *pool.ExpireAfter, boot)
			}
		}
	}
	for _, table := range c.Scenario.Autoscaler.NodePools {
		if c.catalogue == nil || allowsSpot(c.nodePoolNamed(table.Name)) {
			continue
		}
		const problem = `has no effect on what it launches unless capacity_types has "spot"`
		if table.SpotDiscount != nil {
			c.warn(nodePoolKey(table.Name, "spot_discount"), problem)
		}
		if table.InterruptionRate != nil {
			c.warn(nodePoolKey(table.Name, "interruption_rate"), problem)
		}
	}
	return nil
}

func isWithinLimits(pool *workload.NodePool, t *workload.InstanceType) bool {
	for r, limit := range pool.Limits {
		if t.Capacity[r] > limit {
			return false
		}
	}
	return true
}

// warnOfTypesWithoutDisks names the first workload that may wait for ever on a new node, since that lacks its disks.
// One that selects its nodes is taken to have seen to that, and so is a NodePool with taints.
func (c *compiler) warnOfTypesWithoutDisks(pool *workload.NodePool, types []*workload.InstanceType) {
	diskless := slices.IndexFunc(types, func(t *workload.InstanceType) bool { return len(t.Node.Disks) == 0 })
	if diskless < 0 || len(pool.Taints) > 0 {
		return
	}
	isLocal := func(v scenario.Volume) bool {
		return slices.ContainsFunc(c.Scenario.StorageClasses, func(class scenario.StorageClass) bool {
			return class.Name == v.Class && class.IsLocal()
		})
	}
	for i := range c.Scenario.Workloads {
		w := &c.Scenario.Workloads[i]
		selects := len(w.Spec.NodeSelector) > 0 || w.Spec.Affinity != nil && w.Spec.Affinity.NodeAffinity != nil
		if !selects && slices.ContainsFunc(w.Volumes, isLocal) {
			c.warn([]string{"workloads", w.Name, "volumes"}, "need local disks, which Karpenter does not look at, and its "+
				"NodePool %q may launch %s, which has none; narrow its types, or select nodes in the workload's spec",
				pool.Name, types[diskless].Name)
			return
		}
	}
}

// warnOfImportedNodePools names what the imported NodePools leave to chance, once the tables lie over them.
func (c *compiler) warnOfImportedNodePools() {
	names := c.importedNodePoolNames()
	tables := map[string]*scenario.KarpenterPool{}
	for i := range c.Scenario.Autoscaler.NodePools {
		table := &c.Scenario.Autoscaler.NodePools[i]
		tables[table.Name] = table
		if hint := input.Suggest(table.Name, names); hint != "" && !slices.Contains(names, table.Name) {
			c.warn(nodePoolKey(table.Name), "adds a NodePool, since the import has none of this name%s", hint)
		}
	}
	known := map[string]bool{}
	for _, t := range c.Work.Karpenter.Types {
		known[t.Node.Labels[corev1.LabelInstanceTypeStable]] = true
	}
	for _, name := range names {
		pool := c.nodePoolNamed(name)
		listed := pool.Wanted().Get(corev1.LabelInstanceTypeStable).Values()
		if unknown := slices.DeleteFunc(listed, func(t string) bool { return known[t] }); len(unknown) > 0 {
			c.imports.Warn(name, "a NodePool lists instance types that this run does not have: "+firstFew(unknown))
		}
		hasDiscount := tables[name] != nil && tables[name].SpotDiscount != nil
		if c.catalogue != nil && !hasDiscount && allowsSpot(pool) {
			c.imports.Warn(name, "a NodePool allows spot machines, which are assumed to cost 60% less; "+
				"set spot_discount in [autoscaler.node_pools.NAME]")
		}
	}
}
