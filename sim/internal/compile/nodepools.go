package compile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/internal/input/nodepool"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// newNodePool returns a NodePool with Karpenter's defaults. Those of the boot time and the discount are assumed.
func newNodePool(name string) *workload.NodePool {
	tenth := func(nodes int) int { return (nodes + 9) / 10 }
	return &workload.NodePool{
		Name:             name,
		Limits:           map[cluster.Resource]int64{},
		BootTime:         nodepool.DefaultBootTime,
		SpotDiscount:     0.6,
		Policy:           workload.WhenEmptyOrUnderutilized,
		ConsolidateAfter: new(time.Duration(0)),
		ExpireAfter:      new(720 * time.Hour),
		Budgets:          []workload.NodeBudget{{Of: tenth, ForEmpty: true, ForUnderutilized: true}},
	}
}

// compileNodePools lists the imported NodePools, and lays the scenario's tables over them or adds those.
// The key types is left to applyTypes, which is slow enough to wait until the bounds have been checked.
func (c *compiler) compileNodePools() {
	k := c.Work.Karpenter
	imported := c.importedNodePools()
	for i := range imported {
		k.Pools = append(k.Pools, c.convertNodePool(&imported[i]))
	}
	tables := c.Scenario.Autoscaler.NodePools
	if len(k.Pools)+len(tables) == 0 {
		tables = []scenario.KarpenterPool{{Name: nodepool.DefaultName}}
	}
	for i := range tables {
		table := &tables[i]
		pool := c.nodePoolNamed(table.Name)
		if pool == nil {
			pool = newNodePool(table.Name)
			if c.catalogue != nil { // A pool that serves as a type says for itself whether it is spot.
				require(pool, nodelabel.CapacityType, []string{string(scenario.OnDemand)})
			}
			k.Pools = append(k.Pools, pool)
		}
		applyLaunching(pool, table)
		applyDisruption(pool, table)
		c.applyLimits(pool, table.Limits)
	}
}

// nodePoolNamed returns nil if there is no such NodePool.
func (c *compiler) nodePoolNamed(name string) *workload.NodePool {
	for _, pool := range c.Work.Karpenter.Pools {
		if pool.Name == name {
			return pool
		}
	}
	return nil
}

func nodePoolKey(name string, keys ...string) []string {
	return append([]string{"autoscaler", "node_pools", name}, keys...)
}

// applyTypes turns patterns into a list of types. That replaces whatever an imported NodePool says of types.
func (c *compiler) applyTypes(pool *workload.NodePool, patterns []string) error {
	if patterns == nil {
		return nil
	}
	for i, pattern := range patterns {
		if !c.hasTypeLike(pattern) {
			return c.Scenario.Errorf(nodePoolKey(pool.Name, "types", strconv.Itoa(i)), "%s", c.noTypeLike(pattern))
		}
	}
	var allowed []string
	var others []*workload.InstanceType
	for _, t := range c.Work.Karpenter.Types {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return isLike(t, pattern) }) {
			allowed = append(allowed, t.Node.Labels[corev1.LabelInstanceTypeStable])
		} else if t.Own != nil {
			others = append(others, t)
		}
	}
	for _, t := range others {
		if label := t.Node.Labels[corev1.LabelInstanceTypeStable]; slices.Contains(allowed, label) {
			c.warn(nodePoolKey(pool.Name, "types"), "also allows the pool %q, whose nodes have the same instance type, %s",
				t.Name, label)
		}
	}
	pool.Requirements = slices.DeleteFunc(pool.Requirements, func(r corev1.NodeSelectorRequirement) bool {
		return strings.HasPrefix(r.Key, awsLabel)
	})
	require(pool, corev1.LabelInstanceTypeStable, distinct(allowed))
	return nil
}

// isLike lets a pool that serves as a type answer both to its name and to its nodes' label.
func isLike(t *workload.InstanceType, pattern string) bool {
	return matches(pattern, t.Name) || t.Own != nil && matches(pattern, t.Node.Labels[corev1.LabelInstanceTypeStable])
}

func (c *compiler) hasTypeLike(pattern string) bool {
	return slices.ContainsFunc(c.Work.Karpenter.Types, func(t *workload.InstanceType) bool { return isLike(t, pattern) })
}

// noTypeLike says that a pattern matches no type, and what may have been meant.
func (c *compiler) noTypeLike(pattern string) string {
	var names, families []string
	for _, t := range c.Work.Karpenter.Types {
		names = append(names, t.Name)
		if family, _, isSplit := strings.Cut(t.Name, "."); isSplit {
			families = append(families, family+".*")
		}
	}
	problem := strconv.Quote(pattern) + " matches no type of the catalogue"
	if c.catalogue == nil {
		problem = strconv.Quote(pattern) + " matches no pool with a max, and without a catalogue those are the types"
	}
	if slices.Contains(families, pattern+".*") {
		return problem + "; did you mean " + strconv.Quote(pattern+".*") + "?"
	}
	if hint := input.Suggest(pattern, distinct(families)); hint != "" && strings.Contains(pattern, "*") {
		return problem + hint
	}
	return problem + input.Choices(pattern, names)
}

func applyLaunching(pool *workload.NodePool, table *scenario.KarpenterPool) {
	if table.Zones != nil {
		require(pool, corev1.LabelTopologyZone, table.Zones)
	}
	if table.CapacityTypes != nil {
		var values []string
		for _, value := range table.CapacityTypes {
			values = append(values, string(value))
		}
		require(pool, nodelabel.CapacityType, values)
	}
	if table.Labels != nil {
		pool.Labels = labels.Merge(pool.Labels, table.Labels)
	}
	if table.Taints != nil {
		pool.Taints = nil
		for _, taint := range table.Taints {
			pool.Taints = append(pool.Taints, corev1.Taint(taint))
		}
	}
	pool.Weight = ptr.Deref(table.Weight, pool.Weight)
	pool.BootTime = ptr.Deref(table.BootTime, pool.BootTime)
	pool.SpotDiscount = ptr.Deref(table.SpotDiscount, pool.SpotDiscount)
	pool.InterruptionRate = ptr.Deref(table.InterruptionRate, pool.InterruptionRate)
}

func applyDisruption(pool *workload.NodePool, table *scenario.KarpenterPool) {
	pool.Policy = cmp.Or(workload.ConsolidationPolicy(table.Consolidation), pool.Policy)
	if table.ConsolidateAfter != nil {
		pool.ConsolidateAfter = unlessNever(*table.ConsolidateAfter)
	}
	if table.ExpireAfter != nil {
		pool.ExpireAfter = unlessNever(*table.ExpireAfter)
	}
	pool.TerminationGracePeriod = cmp.Or(table.TerminationGracePeriod, pool.TerminationGracePeriod)
	if budget := table.Budget; budget != nil {
		of := func(nodes int) int { return budget.Of(nodes, true) }
		pool.Budgets = []workload.NodeBudget{{Of: of, ForEmpty: true, ForUnderutilized: true}}
	}
}

func unlessNever(d scenario.DurationOrNever) *time.Duration {
	if d == scenario.Never {
		return nil
	}
	return new(time.Duration(d))
}

func (c *compiler) applyLimits(pool *workload.NodePool, limits *scenario.KarpenterLimits) {
	if limits == nil {
		return
	}
	if limits.CPU != nil {
		pool.Limits[cluster.CPU] = int64(*limits.CPU)
	}
	if limits.Memory != nil {
		pool.Limits[cluster.Memory] = int64(*limits.Memory)
	}
	if limits.GPU != nil {
		pool.Limits[cluster.GPU] = int64(*limits.GPU) * cluster.WholeGPU
		for _, name := range []string{nvidiaGPU, amdGPU} {
			if r, isAsked := c.Resources.Find(name); isAsked {
				pool.Limits[r] = int64(*limits.GPU)
			}
		}
	}
	pool.MaxNodes = cmp.Or(limits.Nodes, pool.MaxNodes)
}
